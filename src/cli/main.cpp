#include <algorithm>
#include <span>

#include "cli/command_line.hpp"
#include "cli/output.hpp"
#include "launch/tmux.hpp"
#include "os/descriptor.hpp"
#include "os/http.hpp"
#include "os/signals.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// Overwrites a secret in our own arguments, so that ps does not show it. A URL keeps its host and
/// path.
void hide_secret(const std::string& secret, std::span<char*> argv) {
  std::string shown = contains(secret, "://") ? without_secrets(secret) : "";
  shown.resize(secret.size(), ' ');
  for (char* argument : argv) {
    const std::string_view text = argument;
    if (text.ends_with(secret))
      std::copy(shown.begin(), shown.end(), argument + text.size() - secret.size());
  }
}

/// Sets `failure_status` to the subcommand's, as soon as the subcommand is known.
int dispatch(std::span<char*> argv, int& failure_status) {
  const std::vector<std::string> command_line = enter_pane({argv.begin(), argv.end()});
  const std::vector<std::string> arguments(command_line.begin() + 1, command_line.end());
  const Subcommand iris = iris_command();
  Parsed parsed = Path(command_line[0]).filename() == iris.name
                      ? parse_like_argparse(iris, arguments)
                      : parse_command_line(arguments, failure_status);
  if (parsed.reply) {
    print(*parsed.reply);
    return 0;
  }
  for (const std::string& secret : parsed.secrets) hide_secret(secret, argv);
  failure_status = parsed.subcommand.failure_status;
  parsed.settings.command_line = command_line;
  if (parsed.subcommand.reads_settings) parsed.settings.read_files_and_variables(all_settings());
  return parsed.subcommand.run(parsed.settings);
}

}  // namespace
}  // namespace wattmark

int main(int argc, char** argv) {
  using namespace wattmark;
  reserve_standard_descriptors();
  take_over_signals();
  int status = exit_status::kBadInput;
  try {
    status = dispatch({argv, argv + argc}, status);
  } catch (const std::exception& error) {
    say_error(error.what());
  }
  return leave_pane(status);
}
