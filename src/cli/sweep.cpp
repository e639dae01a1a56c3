#include <map>

#include "bench/suite.hpp"
#include "cli/command.hpp"
#include "cli/export.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "cli/report.hpp"
#include "cli/sweep_options.hpp"
#include "cli/tmux.hpp"
#include "exports/runs_csv.hpp"
#include "formats/pattern.hpp"
#include "launch/launchers.hpp"
#include "os/mailbox.hpp"
#include "report/rankings.hpp"
#include "results/sweeps.hpp"
#include "run/sweep_runner.hpp"
#include "sensors/gpu/gpu_selection.hpp"
#include "store/sweep_folder.hpp"
#include "text/placeholders.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// Makes each trial as `run` or `bench` would. Every trial starts the GPU driver's sampler afresh,
/// so that it sees the limits and clocks that --prepare has just set.
class SweepTrials {
 public:
  SweepTrials(Settings settings, const SweepPlan& plan) : settings_(std::move(settings)) {
    settings_.forget(option::kCsv);
    parameters_ = settings_.all(option::kParam);
    combinations_ = combinations_of({.parameters = parameters_});
    if (plan.is_command) {
      for (const AnyOption& each : list_of(option::kQuick, option::kSet, option::kBenchmarks)) {
        if (settings_.is_given(each))
          throw Error("{} is for a benchmark, and not for a command", each.dashed());
      }
    } else {
      manifests_ = chosen_manifests(settings_);
      if (manifests_.size() != 1)
        throw Error("sweep takes one benchmark, and {} holds several", plan.operands[0]);
      take_secrets_of(manifests_[0]);
    }
    name_ = plan_from(settings_for(combinations_[0], settings_),
                      plan.is_command ? settings_.operands : std::vector{manifests_[0].name})
                .name;
    for (const Combination& each : combinations_) check(each);
    export_followers(settings_);
  }

  const std::string& name() const { return name_; }
  const std::vector<Combination>& combinations() const { return combinations_; }

  Diagnostics unused_parameters() const {
    Diagnostics warnings;
    for (const auto& [name, values] : parameters_) {
      if (!manifests_.empty() || is_placed(name, settings_)) continue;
      warnings.emplace_back(
          code::kParameterUnused,
          strf("{{{}}} is nowhere in the command, so its values change nothing.", name),
          "Put it where the value should go.");
    }
    for (const std::string& argument : settings_.operands) {
      const std::string name = find_in(argument, R"((?:\A|=)\{([A-Za-z_]\w*)\}\z)").text();
      // The last of these is a script for awk.
      if (name.empty() || find(parameters_, name) != nullptr || name == "print") continue;
      warnings.emplace_back(
          code::kParameterUnused,
          strf("{{{}}} has no --param, so the command gets it as it stands.", name),
          strf("Add --param {}=A,B.", name));
    }
    return warnings;
  }

  Measured measure_one(size_t setting, const Path& folder) {
    const Combination& combination = combinations_[setting];
    const Settings settings = settings_for(combination, settings_);
    Plan plan = plan_for(combination, settings);
    RunOptions run_options = run_options_for(settings, folder);
    run_options.followers = export_followers(settings);
    if (!manifests_.empty()) return measure_benchmark(combination, settings, plan, run_options);
    if (const std::optional<Diagnostic> warning = check_for_other_nodes(plan.command))
      run_options.diagnostics.push_back(*warning);
    put_in_container(settings, true, plan, run_options);
    if (grid_was_late_) run_options.grid_timeout = Seconds(0);
    Measured measured = measure(plan, run_options);
    grid_was_late_ = grid_was_late_ || measured.grid_was_late;
    return measured;
  }

  Summary record_failure(size_t setting, const Path& folder, const Diagnostic& why) const {
    const Settings settings = settings_for(combinations_[setting], settings_);
    return record_without_running(plan_for(combinations_[setting], settings),
                                  run_options_for(settings, folder), why);
  }

 private:
  /// Throws on a value that an option or the benchmark would refuse, hours into the sweep.
  void check(const Combination& combination) const {
    const Settings settings = settings_for(combination, settings_);
    settings.all(option::kWork);
    settings.all(option::kGpus);
    settings.all(option::kTimeout);
    settings.all(option::kTag);
    for (const AnyOption& each : list_of(option::kPrepare, option::kCleanup))
      settings.all(each, [&](const std::string& script) {
        return command_with_values({"sh", "-c", script}, combination);
      });
    if (manifests_.empty()) return;
    const Named<std::string> given = benchmark_values(combination, settings);
    if (!settings.is_given(option::kPrepare))
      return Invocation::check(manifests_[0], given, settings.is_on(option::kQuick));
    for (const Parameter& parameter : manifests_[0].parameters) {
      const std::string* value = setting_for(given, manifests_[0], parameter);
      // --prepare may make the file.
      if (value != nullptr && !parameter.is_path())
        checked_setting(manifests_[0], parameter, *value);
    }
  }

  Named<std::string> benchmark_values(const Combination& combination,
                                      const Settings& settings) const {
    std::vector<std::string> texts = settings.all(option::kSet);
    for (const auto& [name, value] : combination) {
      const bool is_its_own = manifests_[0].parameter(replace_all(name, "-", "_")) != nullptr;
      if (!is_its_own && is_placed(name, settings_)) continue;
      if (!is_its_own) {
        const auto known = transformed(manifests_[0].parameters, &Parameter::name);
        throw Error("--param: {} has no parameter '{}'.{} It has {}", manifests_[0].name, name,
                    suggestion(name, known), known.empty() ? "none" : join(known, ", "));
      }
      texts.push_back(strf("{}.{}={}", manifests_[0].name, name, value));
    }
    return parse_settings(texts, manifests_);
  }

  Plan plan_for(const Combination& combination, const Settings& settings) const {
    Plan plan = plan_from(settings, settings.operands);
    plan.name = name_;
    plan.parameters = combination;
    plan.repeat = 1;
    plan.warmup = 0;
    // However short the trial and however slow the driver, the limits have to be read.
    plan.is_survey = settings.is_given(option::kPrepare);
    return plan;
  }

  static RunOptions run_options_for(const Settings& settings, const Path& folder) {
    RunOptions run_options = run_options_from(settings, kDriverWaitForChecks);
    run_options.destination = {.exact = folder};
    run_options.is_silent = true;
    return run_options;
  }

  Measured measure_benchmark(const Combination& combination, const Settings& settings, Plan plan,
                             const RunOptions& run_options) {
    plan.metrics.clear();
    plan.work.reset();
    if (!machines_.contains(plan.gpus)) {
      Machine machine = survey_machine(plan, run_options.sysfs, run_options.driver);
      if (machine.interruption) return {.interruption = machine.interruption};
      machine.gpus = with_requested_slices(std::move(machine.gpus), plan.gpus);
      machine.driver = run_options.driver;
      machines_.emplace(plan.gpus, std::move(machine));
    }
    Machine machine = machines_.at(plan.gpus);
    machine.containers = container_request_from(settings);
    machine.containers.may_pull = true;
    Invocation invocation(manifests_[0], benchmark_values(combination, settings),
                          settings.is_on(option::kQuick), machine);
    return run_benchmark(std::move(invocation), std::move(machine),
                         {std::move(plan), 1, run_options, [](const std::string&) {}});
  }

  Settings settings_;
  Named<std::vector<std::string>> parameters_;
  std::vector<Combination> combinations_;  ///< Unlike the stored plan's, with any secrets in full.
  std::vector<Manifest> manifests_;        ///< One, or none for a command.
  std::map<std::string, Machine> machines_;  ///< By the value of --gpus.
  std::string name_;
  bool grid_was_late_ = false;  ///< After one timeout, later trials do not wait for the grid.
};

SweepEnding run_trials(const Path& set, SweepPlan& plan, SweepTrials& trials,
                       const Settings& settings) {
  const auto progress = progress_printer(settings);
  progress(strf("{} of {}, {} each, in the order of seed {}",
                counted(combinations_of(plan).size(), "setting"),
                settings.is_given(option::kResume) ? join(plan.operands, " ") : trials.name(),
                counted(plan.repeat, "trial"), plan.seed));
  for (const Diagnostic& warning : trials.unused_parameters())
    progress("warning: " + warning.message());
  const SweepEnding ending = run_sweep(
      set, plan,
      {trials.combinations(), settings.text(option::kPrepare), settings.text(option::kCleanup),
       std::bind_front(&SweepTrials::measure_one, &trials),
       std::bind_front(&SweepTrials::record_failure, &trials), progress});
  if (!settings.is_quiet()) say_saved(set.string());
  progress("");
  return ending;
}

int sweep(const Settings& given) {
  Settings settings = given;
  SweepPlan plan = open_sweep(settings);
  trial_order(plan);
  SweepTrials trials(settings, plan);
  check_pages(settings);
  const std::optional<Path> csv = settings.get(option::kCsv);
  if (csv) check_output(*csv);
  settings.announce_project_settings(sweep_options());
  if (wants_tmux(settings)) return run_in_tmux(settings, trials.name(), settings.is_quiet());
  const Descriptor claim = claim_name("wattmark-sweep-" + plan.id);
  if (!claim)
    throw Error("--resume: another wattmark is working on that sweep. Wait for it, or stop it");

  std::optional<NewFolder> folder;
  Path set = settings.text(option::kResume);
  if (set.empty()) {
    if (const Path out = destination_from(settings).exact; !out.empty() && read_sweep_plan(out))
      throw Error("{0} holds a sweep. Name a new folder, or go on with --resume {0}", out.string());
    set = folder.emplace(destination_from(settings), "sweep-" + trials.name()).path();
    plan.warnings = trials.unused_parameters();
  }
  write_sweep_plan(set, plan);
  if (folder) folder->keep();
  const SweepEnding ending = run_trials(set, plan, trials, settings);

  const SweepResult result = rank_sweep(set, plan, load_set(set, Detail::whole_run));
  if (csv) write_output(*csv, runs_as_csv(result.set));
  if (settings.is_given(option::kOutput))
    write_pages(settings, document_of(result, stdout_style(), true));
  if (csv != "/dev/stdout") print_result(result, settings, false);
  if (ending.interruption) return 128 + *ending.interruption;
  return result.ranking.fastest && !ending.cleanup_failed ? 0 : exit_status::kCheckFailed;
}

}  // namespace

Subcommand sweep_subcommand() {
  return {
      .name = "sweep",
      .purpose = "Try every setting, and find the one that uses the least energy",
      .example = "wattmark sweep --param batch=64,128,256 -- python train.py --batch {batch}",
      .operands = {Operands::any, "BENCHMARK | -- COMMAND", "Its output is saved, and not shown"},
      .options = sweep_options(),
      .run = sweep};
}

}  // namespace wattmark
