// One execution of the user's command.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/event.hpp"
#include "os/process.hpp"

namespace wattmark {

/// The exit code of a command that ran out of time, as `timeout` has it.
inline constexpr int kTimedOut = 124;

class Workload {
 public:
  virtual ~Workload() = default;

  /// Whether set-up has finished, so that the measurement can start.
  virtual bool is_ready() const { return true; }
  /// Call this if it ended before it was ready. It throws, quoting its launcher's errors.
  virtual void throw_start_error(const std::string& /*errors*/) const {}
  virtual void start() = 0;

  /// Why the command could not be started, as one line.
  const std::string& failure() const { return failure_; }
  /// The root of its processes.
  int pid() const { return pid_; }
  bool has_ended() const { return ending_.exit_code.has_value(); }
  /// Exit codes are a shell's: 128 + the signal, 126 if not executable, 127 if not found.
  const TrialEnded& ending() const { return ending_; }
  /// How long before it was seen to end it really did.
  virtual Seconds lateness_of_end() const { return {}; }

  /// Takes note of a child of ours that has ended.
  virtual void collect(const Exit& exit) = 0;
  /// If this turns readable, call `read_messages`, which gives the job's new messages.
  virtual int descriptor() const { return -1; }
  virtual std::vector<std::string> read_messages() { return {}; }

  /// Whether a signal to our process group reaches it too.
  virtual bool shares_our_group() const { return false; }
  virtual void signal(int number) = 0;
  /// Signals the command and all that it started, except `ours`. Returns whether any was alive.
  virtual bool signal_all(int number, const std::vector<int>& ours) = 0;

  /// Whether output is still on its way, though the command has ended.
  virtual bool has_pending_output() const { return false; }
  /// Copies its files into the run, and removes its container. Returns any warnings.
  virtual Diagnostics clean_up() { return {}; }

 protected:
  void end_with(std::optional<int> code, std::optional<int> signal);

  int pid_ = -1;
  std::string failure_;
  TrialEnded ending_;
};

/// It stays in wattmark's process group and session and keeps its standard input, so the terminal,
/// job control and the batch system treat it as they would if it ran alone.
std::unique_ptr<Workload> make_host_workload(Command command);

/// A process that is running already, with its descendants. It is only looked at: a signal to the
/// workload ends the watch, and so does the passing of `length`.
std::unique_ptr<Workload> make_attached_workload(int pid, std::optional<Seconds> length);

}  // namespace wattmark
