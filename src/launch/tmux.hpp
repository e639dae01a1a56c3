// Moves a whole wattmark command into a tmux session, where it outlives the caller's terminal.
//
// tmux's server has its own environment, and its command line is a language of its own. So the
// caller's arguments, variables and limits go through an in-memory file that the pane opens in
// /proc, and wattmark's messages come back through another. No secret touches a disk or a command
// line, and the pane never waits for a caller that has stalled or gone.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/descriptor.hpp"

namespace wattmark {

/// What the pane tells its caller. `failure` is the error that ends the command.
enum class PaneMessage : char {
  pid = 'p',
  output = 'o',
  errors = 'e',
  failure = 'f',
  run = 'r',
  status = 's'
};

class TmuxSession {
 public:
  /// `arguments` is the whole argv. Returns once the pane has read it, and throws if it does not.
  TmuxSession(const std::string& label, const std::vector<std::string>& arguments);

  const std::string& name() const { return name_; }
  bool is_alive() const;
  /// To the whole process group, as Ctrl-C would, or to wattmark alone.
  void signal(int number, bool to_group) const;
  std::optional<std::pair<PaneMessage, std::string>> next();

 private:
  std::string name_;
  Descriptor messages_;
  size_t offset_ = 0;
  int pid_ = 0;
};

/// If argv is a pane's, adopts the caller's environment and returns the caller's argv instead.
std::vector<std::string> enter_pane(std::vector<std::string> arguments);

bool is_in_pane();

/// Does nothing outside a pane.
void send_to_caller(PaneMessage kind, std::string_view text);

/// Sends the exit status to the caller. If the caller has gone and the command failed before its
/// run began, waits for a key, so that the error stays on the screen. Returns the status to exit
/// with, which in a pane is 0: any other means that wattmark was killed.
int leave_pane(int status);

}  // namespace wattmark
