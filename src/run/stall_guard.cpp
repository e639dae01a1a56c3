#include "run/stall_guard.hpp"

#include <system_error>

#include "os/clock.hpp"
#include "os/signals.hpp"

namespace wattmark {
namespace {

/// Work that is merely slow gets this long to finish after a signal.
constexpr Seconds kTimeToFinish{2};
/// Slurm follows its SIGTERM with SIGKILL after 30 s.
constexpr Seconds kWaitWhenInterrupted{20};

std::optional<int> pending_interruption() {
  sigset_t pending;
  sigpending(&pending);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    if (sigismember(&pending, number) == 1 && !is_ignored(number)) return number;
  }
  return std::nullopt;
}

void let_through(int number) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, number);
  pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
  raise(number);
}

}  // namespace

StallGuard::StallGuard(std::function<void()> on_stall, std::optional<int> interruption) {
  try {
    thread_ = std::thread(&StallGuard::watch, this, std::move(on_stall), interruption);
  } catch (const std::system_error&) {
    // The limit on processes has been reached, which is no reason to lose the run.
  }
}

StallGuard::~StallGuard() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_over_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void StallGuard::watch(const std::function<void()>& on_stall, std::optional<int> interruption) {
  const Seconds began = boot_time();
  Seconds limit = began + kWaitWhenInterrupted;
  bool has_told = !on_stall;
  bool has_new_signal = false;
  std::unique_lock lock(mutex_);
  while (!changed_.wait_for(lock, std::chrono::milliseconds(100), [&] { return is_over_; })) {
    const Seconds now = boot_time();
    if (!has_told && now - began > kTimeToFinish) {
      has_told = true;
      on_stall();
    }
    if (const std::optional<int> signal = pending_interruption(); signal && !has_new_signal) {
      has_new_signal = true;
      interruption = signal;
      limit = now + kTimeToFinish;
    }
    if (interruption && now >= limit) let_through(*interruption);
  }
}

}  // namespace wattmark
