// Whether a run that has no end on record is still going.
#pragma once

#include "analysis/run_accumulator.hpp"

namespace wattmark {

/// This process, as the owner of a run.
Owner this_owner();

/// The current time on a run's clock. For another machine's run, the wall clocks must agree.
Seconds time_in_run(const RunHeader& header);

/// Checks the process on the run's own machine, and the age of the last reading elsewhere.
bool is_alive(const RunAccumulator& recorded);

}  // namespace wattmark
