// The search for the start at which a job would emit least.
#pragma once

#include "analysis/evidence.hpp"
#include "model/schedule.hpp"

namespace wattmark {

/// A run from its first trial's start to its last one's end. The evidence must have bins. Empty if
/// it has no energy.
std::vector<Progress> profile_of(const Evidence& evidence);

/// Weighs every whole minute of the window, and each start that puts an end of the job on a slot's
/// edge. A start is recommended only if every slot that it needs is known and not in doubt. Of
/// equal ones, the earliest wins.
Schedule schedule(const Job& job, const CarbonSource& source, const GridRead& grid, Period window);

Ranking rank(std::vector<Schedule> schedules);

}  // namespace wattmark
