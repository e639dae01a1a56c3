// Telling several GPUs apart in a log that has no index column.
//
// nvidia-smi writes a row for each GPU in quick succession and then sleeps, so the rows come in
// bursts of equal size.
#pragma once

#include <cstddef>
#include <vector>

#include "model/units.hpp"

namespace wattmark {

struct Polls {
  size_t gpus = 1;
  Seconds longest_step;  ///< Between two rows of one poll.
};

/// From the times of a log's first rows. Throws if they come in bursts of no steady size.
Polls find_polls(const std::vector<Seconds>& times);

}  // namespace wattmark
