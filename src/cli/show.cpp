#include "cli/carbon_settings.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "measure/results.hpp"

namespace wattmark {
namespace {

int show(const Arguments& arguments) {
  const Settings settings(arguments);
  const std::string& path = arguments.operands[0];
  const bool is_stored = is_folder(path) || (path.starts_with('@') && !is_present(path));
  for (const Option& only_for_files :
       with_carbon_options({option::kHost, option::kColumns, option::kGpuCount})) {
    if (is_stored && arguments.has(only_for_files.name)) {
      throw Error(
          "--{} is for other tools' files, and {} is a stored result, whose carbon wattmark carbon "
          "fill changes",
          only_for_files.name, path);
    }
  }
  Side side = load_side(path, sources_from(settings, !is_stored)).side;
  side.is_set ? print_result(gather(std::move(side.runs), side.warnings), arguments)
              : print_result(side.runs[0], arguments);
  return 0;
}

}  // namespace

Subcommand show_subcommand() {
  return {.name = "show",
          .purpose = "Summarise a run, a set, a baseline, or a file that import reads",
          .example = "wattmark show wattmark-results/20261225-091758-train --json",
          .operand_name = "PATH",
          .operand_help = "It is only read",
          .options = with_carbon_options(
              {option::kJson,
               {"all", "", "Add every metric, why any is absent, and the machine"},
               option::kColumns,
               option::kGpuCount,
               option::kBaselines,
               option::kHost}),
          .run = show};
}

}  // namespace wattmark
