// Whether a run's figures can be trusted. Each warning gives the fact, the consequence and the next
// step, and covers all the GPUs that it is true of.
#pragma once

#include <vector>

#include "analysis/run_accumulator.hpp"

namespace wattmark {

/// A run's figures, with their warnings and notes. `is_alive` tells a run that is going on from one
/// that was killed.
Summary summarise(const RunAccumulator& recorded, bool is_alive);

/// The part of `summarise` that is about GPUs.
void add_gpu_warnings(const RunAccumulator& recorded, const std::vector<Scope>& trials,
                      Summary& summary);

}  // namespace wattmark
