// Earlier runs, as the power that a job will draw when it is run again.
#pragma once

#include <vector>

#include "measure/foreign_file.hpp"
#include "model/schedule.hpp"

namespace wattmark {

struct PastJob {
  Job job;
  std::optional<CarbonSource> source;  ///< Of a stored run.
  std::vector<Remark> warnings;
};

/// From a run, a set or a foreign file. Throws if it has no run with an energy.
std::vector<PastJob> past_jobs_in(const Path& path, const ImportOptions& options);

}  // namespace wattmark
