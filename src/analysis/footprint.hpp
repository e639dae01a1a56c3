// The energy of the whole machine's sensors together.
#pragma once

#include <vector>

#include "analysis/evidence.hpp"

namespace wattmark {

/// Cloud Carbon Footprint's average for one fully busy virtual CPU. Good to a small factor.
inline constexpr Watts kBusyCpu{3.5};

/// A scope's seconds and joules in each bin. Both have the same bins.
struct Usage {
  Binned time;
  Binned energy;

  Usage& operator+=(const Usage& other);
};

struct Footprint {
  Series energy;
  std::string covers;
  std::vector<Usage> usage;  ///< By scope. Each is empty if the run has no bins.

  Usage over_all_scopes() const;
};

/// The seconds of each cell in each bin.
Profile time_profile(const Evidence& evidence);

/// Adds CPU energy and total energy.
Footprint record_energy(const Evidence& evidence, const Profile& time,
                        const std::vector<Scope>& scopes, Results& results);

}  // namespace wattmark
