// The figures that only a benchmark's run has.
#pragma once

#include "analysis/run_accumulator.hpp"

namespace wattmark {

/// Sets each rate beside the mean power of its phase, trial by trial, and adds resting power.
void add_benchmark_metrics(const RunAccumulator& recorded, Summary& summary);

}  // namespace wattmark
