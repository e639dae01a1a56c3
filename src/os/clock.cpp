#include "os/clock.hpp"

#include <ctime>

#include "os/descriptor.hpp"

namespace wattmark {
namespace {

Seconds read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return Seconds(static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9);
}

}  // namespace

Seconds boot_time() {
  return read_clock(CLOCK_BOOTTIME);
}

Seconds unix_time() {
  return read_clock(CLOCK_REALTIME);
}

void sleep_for(Seconds time) {
  wait_for_any(nullptr, 0, time);
}

}  // namespace wattmark
