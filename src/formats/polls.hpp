// Telling several GPUs apart in a log that has no index column.
//
// nvidia-smi writes a row for each GPU in quick succession and then sleeps, so the rows come in
// bursts of equal size.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "model/units.hpp"

namespace wattmark {

struct Polls {
  size_t gpus = 1;
  std::optional<Seconds> longest_step;  ///< Between two rows of one poll. Nothing: they take turns.
};

/// From the times of a log's first rows, and the power and a number for the card's name in each.
/// Throws if they come in bursts of no steady size.
Polls find_polls(const std::vector<Seconds>& times, const std::vector<double>& names,
                 const std::vector<double>& watts);

/// How many GPUs the power readings look like being from, which a periodic load can mimic.
size_t suspected_gpus(const std::vector<Seconds>& times, const std::vector<double>& watts);

}  // namespace wattmark
