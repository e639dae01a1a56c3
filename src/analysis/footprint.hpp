// The energy of the whole machine's sensors together.
#pragma once

#include <vector>

#include "analysis/run_accumulator.hpp"
#include "carbon/charge.hpp"
#include "model/schedule.hpp"

namespace wattmark {

/// Cloud Carbon Footprint's average for one fully busy virtual CPU. Good to a small factor.
inline constexpr Watts kBusyCpu{3.5};

/// The seconds of each cell in each bin.
Profile time_profile(const Evidence& evidence);

/// Adds CPU energy and total energy.
Footprint record_energy(const Evidence& evidence, const Profile& time,
                        const std::vector<Scope>& scopes, Results& results);

/// The energy that a run had used by each moment, for planning when to run it again.
std::vector<Progress> profile_of(const Evidence& evidence);

}  // namespace wattmark
