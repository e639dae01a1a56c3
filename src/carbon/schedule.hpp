// The search for the start at which a job would emit least.
#pragma once

#include "model/event.hpp"
#include "model/schedule.hpp"

namespace wattmark {

/// Weighs every whole minute of the window, and each start that puts an end of the job on a slot's
/// edge. A start is recommended only if every slot that it needs is known and not in doubt. Of
/// equal ones, the earliest wins.
Schedule schedule(const Job& job, const CarbonSource& source, const GridRead& grid, Period window);

Ranking rank(std::vector<Schedule> schedules);

}  // namespace wattmark
