// The whole job is what has been measured, plus the mean of the later entries for each that is
// still to come. docs/forecast.md gives the method.
#pragma once

#include "analysis/run_accumulator.hpp"
#include "model/forecast.hpp"

namespace wattmark {

/// `run` is the summary of `recorded`, which must have bins. Throws if the run has too little of
/// that phase.
Forecast forecast(const RunAccumulator& recorded, const Summary& run, const std::string& phase,
                  int count);

}  // namespace wattmark
