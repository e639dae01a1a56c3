// A forked copy of this program that does one job, such as sampling, so that the job can hang or
// crash without holding anything else up.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "os/descriptor.hpp"
#include "os/process.hpp"

namespace wattmark {

class HelperProcess {
 public:
  /// One that `ends_with_us` does so within a second, whatever it is stuck in.
  enum class Life { ends_with_us, outlives_us };

  /// Runs `body` in the copy, which holds no descriptors but its end of `socket` and `keep`. Its
  /// name is `title`, so a signal sent to wattmark by name does not reach it.
  HelperProcess(const std::string& title, const std::function<void(const Descriptor&)>& body,
                std::vector<int> keep = {}, Life life = Life::ends_with_us);
  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;
  ~HelperProcess();

  Descriptor socket;

  /// 0, or the errno of the failed fork.
  int start_error() const { return start_error_; }
  int pid() const { return pid_; }
  /// Once it has ended and been collected.
  const std::optional<Exit>& exit() const { return exit_; }
  Seconds cpu_time() const { return exit_ ? exit_->cpu_time : Seconds(0); }

  /// Does not wait.
  void kill() const;
  /// Returns whether it ended within `timeout`.
  bool await_exit(Seconds timeout);
  /// Gives it `timeout` to end, and then kills it. Returns whether it ended by itself.
  bool stop(Seconds timeout = Seconds(0));

  /// Records a reaped child's exit in its HelperProcess. False if the child is not a helper.
  static bool collect(const Exit& exit);
  static std::vector<int> all_pids();

 private:
  int pid_ = -1;  ///< Until it has been collected or given up on.
  Life life_;
  int start_error_ = 0;
  std::optional<Exit> exit_;
};

/// For a helper that must not take time from the workload.
void lower_own_priority();

}  // namespace wattmark
