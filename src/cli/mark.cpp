#include "cli/command.hpp"
#include "cli/output.hpp"
#include "model/error.hpp"
#include "os/environment.hpp"
#include "os/mailbox.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

// Outside a run this still succeeds, so that a script with marks in it also works on its own.
int mark(const Settings& settings) {
  constexpr size_t kLongestName = 200;
  const std::string& name = settings.operands[0];
  if (trim(name).empty() || name.size() > kLongestName)
    throw Error("a phase needs a name of 1 to {} bytes", kLongestName);
  const std::optional<std::string> address = environment_variable(kMarkAddress);
  const int failure = address ? post(*address, name) : 0;
  if (settings.is_quiet()) return 0;
  if (!address)
    say_note(strf("the mark '{}' is not recorded, because this is not inside wattmark run", name));
  if (failure != 0) {
    say_note(strf("the mark '{}' is not recorded: the run has ended or is on another machine ({})",
                  name, describe_errno(failure)));
  }
  return 0;
}

}  // namespace

Subcommand mark_subcommand() {
  return {.name = "mark",
          .purpose = "From inside a workload: start a new phase now",
          .example = "wattmark mark training",
          .operands = {Operands::one, "NAME", "Phases of one name are added together"},
          .run = mark,
          .reads_settings = false};
}

}  // namespace wattmark
