// What a GPU can draw, for telling a faulty reading from a real one.
#pragma once

#include <algorithm>

#include "model/device.hpp"

namespace wattmark {

/// A counter that keeps one value for longer has stopped. Known ones step every 100 ms or sooner.
inline constexpr Seconds kLongestCounterPause{1.2};

/// A reading above this is a fault. Cards overshoot their limit in bursts, a low limit most of all.
inline Watts most_power(const GpuFacts& gpu, std::optional<Watts> present_limit = std::nullopt) {
  const Watts limit =
      limit_of_sensor(present_limit.value_or(gpu.power_limit.value_or(Watts(2000))), gpu);
  return std::max(limit * 2.5, limit + Watts(100));
}

/// Whether a device with a stepped counter could have used this much energy in this time.
inline bool is_believable(Joules rise, Seconds over, const Device& device) {
  return rise >= Joules(0) &&
         rise <= device.stepped_up_to.value_or(Watts(0)) * (over + kLongestCounterPause);
}

/// Where reading a counter lowers it, two reads within one step can show a slight fall. That is
/// neither a step nor a restart.
inline bool is_dip(Joules rise, Seconds over) {
  return rise < Joules(0) && rise > Joules(-100) && over < Seconds(0.2);
}

}  // namespace wattmark
