#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/settings.hpp"
#include "measure/results.hpp"

namespace wattmark {
namespace {

int list(const Arguments& arguments) {
  const Settings settings(arguments);
  const Path folder = arguments.operands.empty() ? settings.results() : Path(arguments.operands[0]);
  if (!arguments.operands.empty() && !is_folder(folder))
    throw Error("{} is not a folder", folder.string());
  const SetSummary set =
      load_set(folder, arguments.has("json") ? Detail::everything : Detail::totals);
  print_result(set, arguments, true);
  if (set.runs.empty() && !settings.is_quiet() && !arguments.has("json")) {
    say_note(
        strf("there are no runs in {}. Make one with wattmark run -- COMMAND", folder.string()));
  }
  return 0;
}

}  // namespace

Subcommand list_subcommand() {
  return {.name = "list",
          .purpose = "List runs, oldest first",
          .example = "wattmark list",
          .operands = Subcommand::Operands::at_most_one,
          .operand_name = "FOLDER",
          .operand_help = "Default: the results folder",
          .options = {option::kJson},
          .run = list};
}

}  // namespace wattmark
