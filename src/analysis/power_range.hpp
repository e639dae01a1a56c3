// What a GPU can draw, for telling a faulty reading from a real one.
#pragma once

#include <algorithm>

#include "model/hardware.hpp"

namespace wattmark {

/// A counter that keeps one value for longer has stopped. Known ones step every 100 ms or sooner.
inline constexpr Seconds kLongestCounterPause{1.2};

/// The limit of all that the card's sensor covers, given the card's own.
inline Watts limit_of_sensor(Watts limit, const GpuFacts& gpu) {
  // NVIDIA's figure for a Grace CPU with its memory.
  constexpr Watts kGraceCpu{500};
  if (gpu.power_scope != PowerScope::module) return limit;
  return limit * gpu.sensor_gpus.value_or(1) + kGraceCpu;
}

/// A reading above this is a fault. Cards overshoot their limit in bursts, a low limit most of all.
inline Watts most_power(const GpuFacts& gpu, std::optional<Watts> present_limit = std::nullopt) {
  const Watts limit =
      limit_of_sensor(present_limit.value_or(gpu.power_limit.value_or(Watts(2000))), gpu);
  return std::max(limit * 2.5, limit + Watts(100));
}

/// Whether the card could have used this much energy in this time.
inline bool is_believable(Joules rise, Seconds over, const GpuFacts& gpu) {
  // A lowered limit may be raised during the run.
  const Watts limit =
      std::max(gpu.power_limit.value_or(Watts(2000)), gpu.default_power_limit.value_or(Watts(0)));
  return rise >= Joules(0) &&
         rise <= limit_of_sensor(limit, gpu) * 2 * (over + kLongestCounterPause);
}

/// Where reading a counter lowers it, two reads within one step can show a slight fall. That is
/// neither a step nor a restart.
inline bool is_dip(Joules rise, Seconds over) {
  return rise < Joules(0) && rise > Joules(-100) && over < Seconds(0.2);
}

}  // namespace wattmark
