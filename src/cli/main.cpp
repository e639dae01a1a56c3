#include "cli/command_line.hpp"
#include "cli/export.hpp"
#include "cli/output.hpp"
#include "launch/tmux.hpp"
#include "os/descriptor.hpp"
#include "os/signals.hpp"

namespace wattmark {
namespace {

/// `failure_status` follows the command, once that is known.
int dispatch(const std::vector<std::string>& whole, int& failure_status) {
  const std::vector<std::string> given(whole.begin() + 1, whole.end());
  Subcommand chosen = iris_command();
  Parsed parsed;
  if (Path(whole[0]).filename() == chosen.name) {
    parsed = parse_like_argparse(chosen, given);
  } else {
    const std::vector<Subcommand> all = all_subcommands();
    const std::vector<std::string> words = with_name_joined(all, given);
    const Subcommand* subcommand = find_subcommand(all, words);
    if (subcommand == nullptr) return print(answer_without_subcommand(all, words)), 0;
    chosen = *subcommand;
    failure_status = chosen.failure_status;
    parsed = parse_arguments(chosen, words);
  }
  if (parsed.help) return print(*parsed.help), 0;
  failure_status = chosen.failure_status;
  parsed.arguments.words = whole;
  return chosen.run(parsed.arguments);
}

}  // namespace
}  // namespace wattmark

int main(int argc, char** argv) {
  using namespace wattmark;
  reserve_standard_descriptors();
  take_over_signals();
  int status = exit_status::kBadInput;
  try {
    std::vector<std::string> words(argv, argv + argc);
    hide_secrets_in_arguments(argc, argv);
    status = dispatch(enter_pane(std::move(words)), status);
  } catch (const std::exception& error) {
    say_error(error.what());
  }
  leave_pane(status);
  return status;
}
