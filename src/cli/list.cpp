#include "cli/command.hpp"
#include "cli/output.hpp"
#include "results/results.hpp"

namespace wattmark {
namespace {

int list(const Settings& settings) {
  const Path folder = settings.operands.empty() ? settings.results() : Path(settings.operands[0]);
  if (!settings.operands.empty() && !is_folder(folder))
    throw Error("{} is not a folder", folder.string());
  const SetSummary set =
      load_set(folder, settings.wants_json() ? Detail::everything : Detail::totals);
  print_result(set, settings, true);
  if (set.runs.empty() && !settings.is_quiet() && !settings.wants_json())
    say_note(
        strf("there are no runs in {}. Make one with wattmark run -- COMMAND", folder.string()));
  return 0;
}

}  // namespace

Subcommand list_subcommand() {
  return {.name = "list",
          .purpose = "List runs, oldest first",
          .example = "wattmark list",
          .operands = {Operands::at_most_one, "FOLDER", "Default: the results folder"},
          .options = {option::kJson},
          .run = list};
}

}  // namespace wattmark
