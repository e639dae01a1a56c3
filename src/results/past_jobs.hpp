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

/// One with no samples is taken as steady. Throws if it has no run with an energy.
std::vector<PastJob> past_jobs_in(const std::string& path, const Sources& sources);

}  // namespace wattmark
