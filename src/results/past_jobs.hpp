// Earlier runs, as the power that a job will draw when it is run again.
#pragma once

#include <vector>

#include "model/forecast.hpp"
#include "model/schedule.hpp"
#include "results/sides.hpp"

namespace wattmark {

struct PastJob {
  Job job;
  std::optional<CarbonSource> source;  ///< Of a stored run.
  Diagnostics warnings;
};

/// The path may also be that of a forecast's JSON. A run with no samples is assumed to draw
/// constant power. Throws if no run has an energy.
std::vector<PastJob> past_jobs_in(const std::string& path, const Sources& sources);

/// From a stored run, which may still be going. Throws if it has too little of that phase.
Forecast forecast_from(const Path& run, const std::string& phase, int count);

/// The job that a forecast describes.
PastJob job_from(const Forecast& forecast);

}  // namespace wattmark
