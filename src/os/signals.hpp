#pragma once

#include <csignal>
#include <initializer_list>
#include <optional>

#include "os/descriptor.hpp"

namespace wattmark {

struct Signal {
  int number = 0;
  bool from_terminal = false;  ///< A key such as Ctrl-C, which the whole process group receives.
  int sender = 0;
};

/// While it lives, the given signals are blocked and queue up to be read.
class SignalQueue {
 public:
  explicit SignalQueue(std::initializer_list<int> numbers);
  SignalQueue(const SignalQueue&) = delete;
  SignalQueue& operator=(const SignalQueue&) = delete;
  ~SignalQueue();

  /// Never blocks.
  std::optional<Signal> next();
  /// Empties the queue, and returns the last signal for which `is_ignored` is false.
  std::optional<int> last_unignored();
  /// Drops this signal if it is pending.
  void discard(int number);
  int descriptor() const { return queue_.get(); }

 private:
  sigset_t own_{};
  sigset_t before_{};
  Descriptor queue_;
};

/// Makes a closed pipe and a file-size limit into write errors, and keeps children waitable.
/// Call once, first.
void take_over_signals();

/// Gives a child the signal mask and dispositions that this program started with.
void restore_original_signals();

/// For a child that has just been forked. It also drops any blocked signal that has reached it
/// through its parent's group since the fork, such as Ctrl-C.
void enter_own_session();

/// Whether our parent asked for the signal to be ignored, as nohup does.
bool is_ignored(int number);

/// Stops this process as Ctrl-Z would, and returns when it is continued.
void stop_until_continued();

}  // namespace wattmark
