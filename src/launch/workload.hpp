// One execution of the user's command on this machine.
//
// It stays in wattmark's process group and session and keeps its standard input, so the terminal,
// job control and the batch system treat it as they would if it ran alone.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/event.hpp"
#include "os/process.hpp"

namespace wattmark {

class Workload {
 public:
  explicit Workload(const Command& command);

  /// Why the command could not be started, as one line. It has then ended already.
  const std::string& failure() const { return failure_; }
  int pid() const { return pid_; }
  bool has_ended() const { return ending_.exit_code.has_value(); }

  /// Takes note of a child that has ended: the command, or an orphan of it.
  void collect(const Exit& exit);

  /// Whether a signal to our process group reaches it too.
  bool shares_our_group() const;
  void signal(int number) const;

  /// Signals the command and all that it started, which is every descendant of ours but `ours`.
  /// Returns whether any was alive.
  static bool signal_all(int number, const std::vector<int>& ours);

  /// Exit codes are a shell's: 128 + the signal, 126 if not executable, 127 if not found.
  const TrialEnded& ending() const { return ending_; }

 private:
  int pid_ = -1;
  std::string failure_;
  TrialEnded ending_;
};

}  // namespace wattmark
