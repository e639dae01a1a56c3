#include "cli/bench.hpp"

#include <unistd.h>

#include "bench/catalogue.hpp"
#include "bench/suite.hpp"
#include "cli/carbon_settings.hpp"
#include "cli/catalogue_text.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "cli/tmux.hpp"
#include "present/style.hpp"
#include "sensors/gpu_selection.hpp"

namespace wattmark {
namespace {

int run_all(const Settings& settings, const Arguments& arguments, Plan plan,
            std::vector<Invocation> invocations, Machine machine) {
  const bool is_quiet = settings.is_quiet();
  const std::optional<int> repeat =
      settings.text("repeat").empty() ? std::nullopt : std::optional(plan.repeat);
  const SuiteOptions options{.plan = std::move(plan),
                             .repeat = repeat,
                             .surroundings = surroundings_from(settings),
                             .progress = [is_quiet](const std::string& line) {
                               if (!is_quiet) say(printable(line) + '\n');
                             }};
  const SuiteResult result = run_suite(std::move(invocations), std::move(machine), options);
  options.progress("");
  print_result(result.set, arguments);
  if (!is_quiet && !result.set.runs.empty()) say_saved(result.folder.string());
  if (result.interruption) return 128 + *result.interruption;
  const auto is_fine = [](const Summary& run) {
    return run.status == Status::ok || run.status == Status::skipped;
  };
  return std::all_of(result.set.runs.begin(), result.set.runs.end(), is_fine) ? 0 : 1;
}

int bench(const Arguments& arguments) {
  const Settings settings(arguments);
  std::vector<Manifest> manifests = chosen_manifests(settings, arguments);
  Plan plan = plan_from(settings, {"bench"});
  plan.metrics.clear();
  plan.work.reset();
  const bool only_looks = arguments.has("list") || arguments.has("dry-run");
  ContainerRequest request = container_request_from(settings);
  request.may_pull = !only_looks && !arguments.operands.empty();
  if (wants_tmux(arguments) && !only_looks)
    return run_in_tmux(arguments, plan.name, settings.is_quiet());
  Machine machine = survey_machine(
      plan, sysfs_from(settings), driver_access_from(settings, kDriverWaitForChecks), std::nullopt);
  if (machine.interruption) return 128 + *machine.interruption;
  machine.containers = request;
  machine.gpus = with_requested_slices(std::move(machine.gpus), plan.gpus);
  const auto as_is = [](const std::string& text) { return text; };
  std::vector<Invocation> invocations =
      settle(std::move(manifests), settings.all("set", as_is), arguments.has("quick"), machine);
  if (arguments.has("list")) {
    print(arguments.has("json") ? catalogue_json(invocations)
                                : catalogue_text(invocations, Style::of(STDOUT_FILENO)));
    return 0;
  }
  // The standard suite leaves out what it was given no input for. Asking for it by name is a slip.
  for (const Invocation& each : invocations) {
    if (each.lacks_input && !arguments.operands.empty())
      throw Error("{} cannot run: {}", each.manifest.name, each.obstacle);
  }
  std::erase_if(invocations, [](const Invocation& each) { return each.lacks_input; });
  if (!arguments.has("dry-run"))
    return run_all(settings, arguments, std::move(plan), std::move(invocations),
                   std::move(machine));
  print(arguments.has("json") ? catalogue_json(invocations) : commands_text(invocations));
  return 0;
}

}  // namespace

std::vector<Manifest> chosen_manifests(const Settings& settings, const Arguments& arguments) {
  std::vector<Path> folders;
  for (const Path& file : Settings::standard_files()) {
    if (file.has_parent_path()) folders.push_back(file.parent_path() / "benchmarks");
  }
  if (const auto folder = settings.get("benchmarks", existing_folder)) folders.push_back(*folder);
  std::vector<Manifest> catalogue = load_catalogue(folders);
  if (!arguments.operands.empty()) return choose(catalogue, arguments.operands);
  if (!arguments.has("list"))
    std::erase_if(catalogue, [](const Manifest& manifest) { return !manifest.is_standard; });
  return catalogue;
}

Subcommand bench_subcommand() {
  return {.name = "bench",
          .purpose = "Benchmark this machine",
          .example = "wattmark bench --quick --set server=node08",
          .operands = Subcommand::Operands::any,
          .operand_name = "NAME",
          .operand_help = "A benchmark, a manifest or a folder; default: the standard suite",
          .options = with_carbon_options(
              {option::kQuick,
               {"list", "", "Describe them, and say whether each can run here"},
               {"dry-run", "", "Print the commands and run nothing"},
               option::kSet,
               {"benchmarks", "DIR", "A further folder of manifests"},
               option::kOut,
               option::kName,
               {"repeat", "N", "Exactly so many trials; default: until they agree"},
               option::kWarmup,
               option::kTimeout,
               option::kGpus,
               option::kInterval,
               option::kDriverWait,
               option::kImage,
               option::kEngine,
               option::kEngineArg,
               option::kImageResults,
               option::kTmux,
               option::kDetach,
               option::kJson}),
          .run = bench};
}

}  // namespace wattmark
