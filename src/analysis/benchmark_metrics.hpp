// The figures that only a benchmark's run has.
#pragma once

#include "model/summary.hpp"

namespace wattmark {

/// Sets each rate beside the mean power of its phase, trial by trial, and adds resting power.
void add_benchmark_metrics(const Plan& plan, Summary& summary);

}  // namespace wattmark
