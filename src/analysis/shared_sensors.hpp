// What runs that overlap in time have counted twice, because they read one sensor.
#pragma once

#include <vector>

#include "analysis/set_totals.hpp"

namespace wattmark {

/// The energy that a run claims from one sensor.
struct Claim {
  DeviceKind kind = DeviceKind::gpu;  ///< `package` stands for all of the CPU's sensors.
  std::string sensor;
  double energy = 0;
  bool is_in_total = true;  ///< It is a part of `claimed_energy`.
  double real_share = 1;    ///< Less than 1 if other runs claim some of the same joules.
};

/// Each run's claims. The runs must share a clock, and be in order of their starts.
std::vector<std::vector<Claim>> settle_claims(const std::vector<const Summary*>& runs,
                                              const Replay& replay);

}  // namespace wattmark
