// How a stand-in card's sensor sees its load. It has no clock of its own, so the stand-in NVML can
// run it in real time and a test in simulated time.
#pragma once

#include <algorithm>
#include <cmath>

#include "fakes/load.hpp"

namespace fake {

struct PowerSensor {
  Load load;
  double load_begins = 0;
  double step = 0.1;  ///< Seconds between two updates of the counter.
  double phase = 0;   ///< The time of any one update.
  double loss = 0;    ///< Seconds of energy that each disturbing read takes from the counter.

  /// The mean over the `window` seconds up to `time`.
  double watts(double time, double window) const {
    const double now = time - load_begins;
    if (window <= 0) return load.power(now);
    return load.idle + (load.extra_energy(now) - load.extra_energy(now - window)) / window;
  }

  double last_step(double time) const { return std::floor((time - phase) / step) * step + phase; }

  double counter(double time) {
    const double stepped = last_step(time);
    if (stepped > disturbed_at_) {
      lost_ += lost_in_this_step_;
      lost_in_this_step_ = 0;
    }
    return load.idle * stepped + load.extra_energy(stepped - load_begins) - lost_;
  }

  /// A read that takes `loss` from the counter, which shows from its next step on.
  void disturb(double time) {
    counter(time);
    disturbed_at_ = time;
    lost_in_this_step_ =
        std::min(lost_in_this_step_ + watts(time, 0) * loss, watts(time, step) * step * 0.9);
  }

  double disturbed_at_ = 0;
  double lost_in_this_step_ = 0;
  double lost_ = 0;
};

}  // namespace fake
