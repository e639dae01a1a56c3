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
Profile time_profile(const RunAccumulator& recorded);

/// Adds CPU energy and total energy, the job's own share, and the whole node's. `node_fault` is
/// what `check_node_meter` found.
Footprints record_energy(const RunAccumulator& recorded, const Profile& time,
                         const std::vector<Scope>& scopes, Results& results,
                         const std::optional<Diagnostic>& node_fault);

/// A run's energy over time, from its first trial's start to its last one's end. The run must have
/// bins. Empty if it has no energy.
std::vector<Progress> profile_of(const RunAccumulator& recorded);

}  // namespace wattmark
