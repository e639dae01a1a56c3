#include "os/timer.hpp"

#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

namespace wattmark {

Timer::Timer() : timer_(timerfd_create(CLOCK_BOOTTIME, TFD_NONBLOCK | TFD_CLOEXEC)) {}

void Timer::set(Seconds wait) {
  // Zero would switch it off.
  const double seconds = std::max(wait.value, 1e-6);
  const auto whole = static_cast<time_t>(seconds);
  const itimerspec due{
      .it_value = {whole, static_cast<long>((seconds - static_cast<double>(whole)) * 1e9)}};
  timerfd_settime(timer_.get(), 0, &due, nullptr);
}

bool Timer::has_expired() {
  uint64_t expirations = 0;
  return read(timer_.get(), &expirations, sizeof expirations) > 0;
}

}  // namespace wattmark
