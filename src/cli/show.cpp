#include "cli/carbon_settings.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "measure/results.hpp"

namespace wattmark {
namespace {

int show(const Arguments& arguments) {
  const Settings settings(arguments);
  const Path path = arguments.operands[0];
  if (!is_folder(path)) {
    std::vector<Summary> runs;
    for (const ForeignRun& run : read_foreign_file(path, import_options_from(settings)))
      runs.push_back(run.summary());
    runs.size() == 1 ? print_result(runs[0], arguments)
                     : print_result(gather(std::move(runs)), arguments);
    return 0;
  }
  for (const Option& only_for_files :
       with_carbon_options({option::kHost, option::kColumns, option::kGpuCount})) {
    if (arguments.has(only_for_files.name)) {
      throw Error(
          "--{} is for other tools' files, and {} is a stored result, whose carbon wattmark carbon "
          "fill changes",
          only_for_files.name, path.string());
    }
  }
  if (is_run(path)) {
    print_result(load_run({path}), arguments);
    return 0;
  }
  const SetSummary set = load_set(path);
  if (set.runs.empty() && set.warnings.empty())
    throw Error("{} is not a run and holds no runs", path.string());
  if (set.runs.empty()) throw Error("{}", set.warnings[0].message);
  print_result(set, arguments);
  return 0;
}

}  // namespace

Subcommand show_subcommand() {
  return {.name = "show",
          .purpose = "Summarise a run, a folder of runs, or a file that import reads",
          .example = "wattmark show wattmark-results/20261225-091758-train --json",
          .operand_name = "PATH",
          .operand_help = "It is only read",
          .options = with_carbon_options(
              {option::kJson,
               {"all", "", "Add every metric, why any is absent, and the machine"},
               option::kColumns,
               option::kGpuCount,
               option::kHost}),
          .run = show};
}

}  // namespace wattmark
