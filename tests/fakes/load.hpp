// The power that a stand-in GPU draws, and its exact integral.
#pragma once

#include <algorithm>
#include <cmath>

namespace fake {

struct Load {
  double idle = 100;  ///< W
  double busy = 100;
  double on = 1;  ///< Seconds busy, then seconds off, over and over.
  double off = 0;
  double length = 1e9;
  double between = -1;  ///< W while it is off, if that is not `idle`.

  /// `time` counts from the start of the load.
  bool is_running(double time) const { return time >= 0 && time < length; }
  bool is_busy(double time) const { return is_running(time) && std::fmod(time, on + off) < on; }
  double power(double time) const {
    if (is_busy(time)) return busy;
    return is_running(time) && between >= 0 ? between : idle;
  }

  /// Joules above idle, up to that time.
  double extra_energy(double time) const {
    const double span = std::clamp(time, 0.0, length);
    const double cycles = std::floor(span / (on + off));
    const double time_on = cycles * on + std::min(span - cycles * (on + off), on);
    return (busy - idle) * time_on + (between >= 0 ? between - idle : 0) * (span - time_on);
  }

  double energy(double from, double to) const {
    return idle * (to - from) + extra_energy(to) - extra_energy(from);
  }
};

}  // namespace fake
