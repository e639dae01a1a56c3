#include "bench/suite.hpp"

#include "diagnose/gpu_health.hpp"
#include "model/error.hpp"
#include "os/signals.hpp"
#include "results/results.hpp"
#include "sensors/gpu/gpu_selection.hpp"
#include "sensors/gpu/intel_gpu.hpp"
#include "store/journal_writer.hpp"

namespace wattmark {
namespace {

constexpr Seconds kRest{2};

Plan plan_for(const Invocation& invocation, const Machine& machine, const SuiteOptions& options) {
  const Manifest& manifest = invocation.manifest;
  Plan plan = options.plan;
  plan.name = plan.benchmark = name_of_run(manifest, find(invocation.values.all, "direct"));
  plan.command = invocation.command.arguments;
  if (invocation.container) plan.container = invocation.container->facts;
  plan.parameters = invocation.parameters();
  // A sweep may have more, for its --prepare.
  for (const auto& each : options.plan.parameters) {
    if (find(plan.parameters, each.first) == nullptr) plan.parameters.push_back(each);
  }
  plan.traits = manifest.traits;
  plan.is_quick = invocation.is_quick;
  plan.service = manifest.service;
  plan.efficiencies = manifest.efficiencies;
  plan.resting_power = machine.resting_power;
  plan.repeat = options.repeat.value_or(manifest.trials.most);
  plan.may_stop_early = !options.repeat;
  Seconds limit = manifest.timeout;
  for (const auto& [name, value] : plan.parameters) {
    const Parameter* parameter = manifest.parameter(name);
    if (parameter != nullptr && parameter->type == "duration")
      limit += Seconds(invocation.values.number(name));
  }
  if (!plan.timeout) plan.timeout = limit;
  invocation.step->adjust_plan(plan);
  return plan;
}

/// If a survey found no GPU, tells a failed search apart from a machine that has none.
void find_gpu_error(const Summary& survey, Machine& machine) {
  if (!survey.gpus.empty()) return;
  for (const Diagnostic& warning : survey.warnings) {
    const bool is_unfinished = (warning.is(code::kSensorHung) || warning.is(code::kSensorGap)) &&
                               warning.is_about(kGpuSampler);
    const bool is_broken = warning.is(code::kGpuLost) ||
                           (warning.is(code::kGpuUnmeasured) && !warning.is_about(kIntel));
    if (!is_unfinished && !is_broken) continue;
    machine.gpu_error = "the search for GPUs failed. " + warning.message();
    machine.survey_is_unfinished = is_unfinished;
    return;
  }
}

class Suite {
 public:
  Suite(Machine machine, const SuiteOptions& options)
      : machine_(std::move(machine)), options_(options) {}

  bool is_interrupted() {
    if (!interruption) interruption = signals_.last_unignored();
    return interruption.has_value();
  }

  void measure_resting_power() {
    if (machine_.gpus.empty()) return;
    options_.progress("Taking the GPUs' resting power");
    const Machine rested = survey_machine(options_.plan, machine_.sysfs, machine_.driver, kRest);
    machine_.resting_power = rested.resting_power;
    interruption = rested.interruption;
  }

  /// The invocation is taken by value, so that its step's files are removed however this returns.
  std::optional<Summary> run(Invocation invocation, const Path& folder) {
    // Show the tool only the GPUs that are measured.
    if (const std::string& wanted = options_.plan.gpus; !wanted.empty())
      append(invocation.command.environment,
             visibility_variables(machine_.gpus, wanted, Visibility::from_environment()));
    const Plan plan = plan_for(invocation, machine_, options_);
    RunOptions run_options = options_.run_options;
    run_options.destination = {.exact = folder};
    run_options.driver = machine_.driver;
    if (invocation.is_failure)
      return record_without_running(plan, run_options, benchmark_failed(invocation.obstacle));
    if (!invocation.obstacle.empty()) {
      return record_without_running(plan, run_options,
                                    {code::kSkipped, "Skipped, because " + invocation.obstacle});
    }
    try {
      invocation.step->set_up([this] { return is_interrupted(); });
      if (is_interrupted()) return std::nullopt;
      BenchmarkTrials trials(invocation, options_.repeat, options_.progress);
      run_options.hooks = &trials;
      run_options.is_silent = true;
      run_options.service_environment = invocation.command.environment;
      run_options.container = invocation.container;
      run_options.spares_disk = invocation.step->needs_quiet_disk();
      run_options.shows_status = run_options.shows_status && !run_options.spares_disk;
      if (grid_was_late_) run_options.grid_timeout = Seconds(0);
      Measured measured = measure(plan, run_options);
      grid_was_late_ = grid_was_late_ || measured.grid_was_late;
      interruption = measured.interruption;
      return std::move(measured.summary);
    } catch (const Error& error) {
      return record_without_running(plan, run_options, benchmark_failed(error.what()));
    }
  }

  std::optional<int> interruption;

 private:
  /// Held between runs too, so that a signal never ends wattmark while a scratch file exists.
  SignalQueue signals_{SIGINT, SIGTERM, SIGHUP, SIGQUIT};
  Machine machine_;
  const SuiteOptions& options_;
  bool grid_was_late_ = false;  ///< After one timeout, later runs do not wait for the grid.
};

}  // namespace

Summary record_without_running(const Plan& plan, const RunOptions& run_options,
                               const Diagnostic& why) {
  const RunHeader header = header_for(plan, run_options);
  NewFolder folder(run_options.destination, plan.name);
  const RunFolder run = folder.start_run(header);
  JournalWriter writer(run);
  writer.add_event({Seconds(0), why});
  writer.add_event(
      {Seconds(0), RunEnded{why.is(code::kSkipped) ? Status::skipped : Status::failed}});
  writer.finish();
  folder.keep();
  return conclude_run(run, header);
}

Measured measure_rest(Plan plan, const Path& sysfs, const DriverAccess& driver, Seconds time) {
  const ScratchFolder scratch("wattmark");
  plan.command = {"sleep", strf("{}", time.value)};
  plan.interval = Seconds(0.25);
  plan.is_survey = true;
  plan.node_meter = "none";
  return measure(plan, {.destination = {.exact = scratch.path()},
                        .sysfs = sysfs,
                        .driver = driver,
                        .is_scratch = true});
}

Machine survey_machine(const Plan& plan, const Path& sysfs, DriverAccess driver, Seconds rest) {
  driver.keep_between_runs();
  const Measured measured = measure_rest({.gpus = plan.gpus}, sysfs, driver, rest);
  Machine machine{.sysfs = sysfs, .driver = driver, .interruption = measured.interruption};
  find_gpu_error(measured.summary, machine);
  for (const GpuSummary& gpu : measured.summary.gpus) {
    machine.gpus.push_back(gpu.facts);
    const Metric* power = gpu.results[metric::kGpuPowerMean];
    if (power != nullptr && use_of(gpu) != GpuUse::busy)
      machine.resting_power.emplace_back(gpu.facts.uuid, power->value);
  }
  return machine;
}

Measured run_benchmark(Invocation invocation, Machine machine, const SuiteOptions& options) {
  Suite suite(std::move(machine), options);
  std::optional<Summary> run =
      suite.run(std::move(invocation), options.run_options.destination.exact);
  suite.is_interrupted();
  return {.summary = std::move(run).value_or(Summary()), .interruption = suite.interruption};
}

SuiteResult run_suite(std::vector<Invocation> invocations, Machine machine,
                      const SuiteOptions& options) {
  Suite suite(std::move(machine), options);
  NewFolder folder(options.run_options.destination, options.plan.name);
  suite.measure_resting_power();
  std::vector<Summary> runs;
  for (size_t i = 0; i < invocations.size() && !suite.is_interrupted(); ++i) {
    const Invocation& next = invocations[i];
    options.progress(strf("[{}/{}] {}{}", i + 1, invocations.size(), next.manifest.name,
                          next.obstacle.empty() || next.is_failure ? "" : ": skipped"));
    const Path own = folder.path() / name_of_run(next.manifest, find(next.values.all, "direct"));
    if (std::optional<Summary> run = suite.run(std::move(invocations[i]), own))
      runs.push_back(std::move(*run));
    if (!runs.empty()) folder.keep();
  }
  return {gather(std::move(runs)), folder.path(), suite.interruption};
}

}  // namespace wattmark
