// The rules that say what to change in a job. docs/advice.md explains each, with its thresholds.
// A rule that lacks its evidence stays silent.
#pragma once

#include <vector>

#include "analysis/run_accumulator.hpp"

namespace wattmark {

/// What has the most at stake comes first. `run` has the figures of `recorded`.
std::vector<Advice> advise(const RunAccumulator& recorded, const Summary& run);

/// The two groups of rules behind it.
std::vector<Advice> advise_on_gpus(const RunAccumulator& recorded, const Summary& run);
std::vector<Advice> advise_on_request(const RunAccumulator& recorded, const Summary& run);

/// Whether the job's CPU time, memory and I/O are all in the readings.
bool sees_all_processes(const RunAccumulator& recorded);

}  // namespace wattmark
