#include <unistd.h>

#include "bench/suite.hpp"
#include "cli/catalogue_text.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "cli/tmux.hpp"
#include "present/style.hpp"
#include "sensors/gpu/gpu_selection.hpp"

namespace wattmark {
namespace {

int run_all(const Settings& settings, Plan plan, std::vector<Invocation> invocations,
            Machine machine) {
  const SuiteOptions options{.plan = std::move(plan),
                             .repeat = settings.get(option::kRepeat),
                             .run_options = run_options_from(settings),
                             .progress = progress_printer(settings)};
  const SuiteResult result = run_suite(std::move(invocations), std::move(machine), options);
  options.progress("");
  print_result(result.set, settings);
  if (!settings.is_quiet() && !result.set.runs.empty()) say_saved(result.folder.string());
  if (result.interruption) return 128 + *result.interruption;
  const auto is_fine = [](const Summary& run) {
    return run.status == Status::ok || run.status == Status::skipped;
  };
  return std::ranges::all_of(result.set.runs, is_fine) ? 0 : 1;
}

int bench(const Settings& settings) {
  std::vector<Manifest> manifests = chosen_manifests(settings);
  Plan plan = plan_from(settings, {"bench"});
  plan.metrics.clear();
  plan.work.reset();
  const bool runs_nothing = settings.is_on(option::kList) || settings.is_on(option::kDryRun);
  ContainerRequest request = container_request_from(settings);
  request.may_pull = !runs_nothing && !settings.operands.empty();
  if (wants_tmux(settings) && !runs_nothing)
    return run_in_tmux(settings, plan.name, settings.is_quiet());
  Machine machine = survey_machine(
      plan, sysfs_from(settings), driver_access_from(settings, kDriverWaitForChecks), std::nullopt);
  if (machine.interruption) return 128 + *machine.interruption;
  machine.containers = request;
  machine.gpus = with_requested_slices(std::move(machine.gpus), plan.gpus);
  std::vector<Invocation> invocations = settle(std::move(manifests), settings.all(option::kSet),
                                               settings.is_on(option::kQuick), machine);
  if (settings.is_on(option::kList)) {
    print(settings.is_on(option::kJson) ? catalogue_json(invocations)
                                        : catalogue_text(invocations, Style::of(STDOUT_FILENO)));
    return 0;
  }
  // A benchmark that lacks an input is left out of the standard suite, but is an error if named.
  for (const Invocation& each : invocations) {
    if (each.lacks_input && !settings.operands.empty())
      throw Error("{} cannot run: {}", each.manifest.name, each.obstacle);
  }
  std::erase_if(invocations, [](const Invocation& each) { return each.lacks_input; });
  if (!settings.is_on(option::kDryRun))
    return run_all(settings, std::move(plan), std::move(invocations), std::move(machine));
  print(settings.is_on(option::kJson) ? catalogue_json(invocations) : commands_text(invocations));
  return 0;
}

}  // namespace

Subcommand bench_subcommand() {
  return {.name = "bench",
          .purpose = "Benchmark this machine",
          .example = "wattmark bench --quick --set server=node08",
          .operands = {Operands::any, "NAME",
                       "A benchmark, a manifest or a folder; default: the standard suite"},
          .options = option::kForBench,
          .run = bench};
}

}  // namespace wattmark
