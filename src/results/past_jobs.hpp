// Earlier runs, as the power that a job will draw when it is run again.
#pragma once

#include <vector>

#include "model/schedule.hpp"
#include "results/sides.hpp"

namespace wattmark {

struct PastJob {
  Job job;
  std::optional<CarbonSource> source;  ///< Of a stored run.
  Diagnostics warnings;
};

/// A run with no samples is assumed to draw constant power. Throws if no run has an energy.
std::vector<PastJob> past_jobs_in(const std::string& path, const Sources& sources);

}  // namespace wattmark
