// Moves a whole wattmark command into a tmux session, where it outlives the caller's terminal.
//
// tmux's server has its own environment, and its command line is a language of its own. So the
// caller's words, variables and limits go through a file in memory that the pane opens in /proc,
// and wattmark's own words come back through another. No secret touches a disk or a command line,
// and a caller that has stalled or gone holds nothing up.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "os/files.hpp"

namespace wattmark {

/// What the pane tells its caller.
enum class PaneNews : char { pid = 'p', output = 'o', errors = 'e', run = 'r', status = 's' };

class TmuxSession {
 public:
  /// `words` are this program's, from its name on. Returns once the pane has taken them over, and
  /// throws if it does not.
  TmuxSession(const std::string& label, const std::vector<std::string>& words);

  const std::string& name() const { return name_; }
  bool is_alive() const;
  /// As a key at the terminal would, or to wattmark alone.
  void signal(int number, bool to_group) const;
  std::optional<std::pair<PaneNews, std::string>> next();

 private:
  std::string name_;
  Descriptor news_;
  size_t read_ = 0;
  int pid_ = 0;
};

/// If these words are a pane's, takes on the caller's surroundings and gives its words instead.
std::vector<std::string> enter_pane(std::vector<std::string> words);

bool is_in_pane();

/// Does nothing outside a pane.
void tell_caller(PaneNews kind, std::string_view text);

/// Tells the caller. If it has gone, and no run holds the outcome, waits for a key, so that the
/// last words stay on the screen.
void leave_pane(int status);

}  // namespace wattmark
