// Whether a run that has no end on record is still going.
#pragma once

#include "analysis/run_accumulator.hpp"

namespace wattmark {

/// This process, as the owner of a run.
Owner this_owner();

/// The present on a run's clock. For another machine's run it rests on the two wall clocks.
Seconds time_in_run(const RunHeader& header);

/// On the run's own machine, by its process. Elsewhere, by how fresh its last reading is.
bool is_alive(const RunAccumulator& recorded);

}  // namespace wattmark
