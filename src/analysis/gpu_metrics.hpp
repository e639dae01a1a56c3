#pragma once

#include <vector>

#include "analysis/run_accumulator.hpp"

namespace wattmark {

/// Adds the metrics of all GPUs together to `all`, and if `each` is given, every GPU's own there.
void record_gpu_metrics(const RunAccumulator& recorded, const std::vector<Scope>& scopes,
                        Results& all, std::vector<GpuSummary>* each);

}  // namespace wattmark
