// The power that a stand-in GPU draws, and its exact integral.
#pragma once

#include <algorithm>
#include <cmath>

namespace fake {

struct Load {
  double idle = 100;  ///< W
  double busy = 100;
  double on = 1;  ///< Seconds busy, then seconds idle, over and over.
  double off = 0;
  double length = 1e9;

  /// `time` counts from the start of the load.
  bool is_busy(double time) const {
    return time >= 0 && time < length && std::fmod(time, on + off) < on;
  }
  double power(double time) const { return is_busy(time) ? busy : idle; }

  /// Joules above idle, up to that time.
  double extra_energy(double time) const {
    const double span = std::clamp(time, 0.0, length);
    const double cycles = std::floor(span / (on + off));
    return (busy - idle) * (cycles * on + std::min(span - cycles * (on + off), on));
  }
};

}  // namespace fake
