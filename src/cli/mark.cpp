#include "cli/output.hpp"
#include "measure/supervisor.hpp"
#include "model/error.hpp"
#include "os/environment.hpp"
#include "os/mailbox.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

// A mark that goes nowhere is no failure: a script with marks in it must still run on its own.
int mark(const Arguments& arguments) {
  constexpr size_t kLongestName = 200;
  const std::string& name = arguments.operands[0];
  if (trim(name).empty() || name.size() > kLongestName) {
    throw Error("a phase needs a name of 1 to {} bytes", kLongestName);
  }
  const std::optional<std::string> address = environment_variable(kMarkAddress);
  const int failure = address ? post(*address, name) : 0;
  if (arguments.has("quiet")) return 0;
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
          .operand_name = "NAME",
          .operand_help = "Phases of one name are added together",
          .run = mark};
}

}  // namespace wattmark
