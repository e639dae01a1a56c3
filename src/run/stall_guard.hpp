// Keeps wattmark responsive while it has to use the run's folder itself, which it does only when no
// job is running.
//
// Signals are blocked during a run, to be dealt with in good order. A process that is stuck on a
// disk cannot do that, so a thread lets the signal through, and it ends wattmark as SIGKILL would.
// The writer's process stays, and saves what was measured once the disk answers.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

namespace wattmark {

class StallGuard {
 public:
  /// `on_stall`, which may be empty, is called on another thread after a few seconds.
  /// `interruption` is a signal that has already asked for the end.
  explicit StallGuard(std::function<void()> on_stall = {}, std::optional<int> interruption = {});
  StallGuard(const StallGuard&) = delete;
  StallGuard& operator=(const StallGuard&) = delete;
  ~StallGuard();

 private:
  void watch(const std::function<void()>& on_stall, std::optional<int> interruption);

  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_over_ = false;
  std::thread thread_;
};

}  // namespace wattmark
