#pragma once

#include "model/units.hpp"

namespace wattmark {

/// Time since boot. It cannot be set, and it counts a suspend, which shows as a gap in readings.
Seconds boot_time();

Seconds unix_time();

void sleep_for(Seconds time);

/// The time of a journal: seconds since an anchor on the boot clock.
struct RunClock {
  Seconds anchor;

  Seconds now() const { return boot_time() - anchor; }
};

}  // namespace wattmark
