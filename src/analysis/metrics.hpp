// The groups of metrics that `summarise_figures` adds, each from a source file of its own.
#pragma once

#include <vector>

#include "analysis/run_accumulator.hpp"
#include "carbon/embodied.hpp"

namespace wattmark {

/// Adds the time on the clock, and the job's CPU time.
void record_times(const RunAccumulator& recorded, const std::vector<Scope>& scopes,
                  Results& results);

/// `time` is the run's `time_profile`, and `node_fault` is what `check_node_meter` found.
void add_phases(const RunAccumulator& recorded, const Hardware& hardware, const Profile& time,
                const std::optional<Diagnostic>& node_fault, Summary& summary);

/// Adds the metrics of all GPUs together to `all`, and if `each` is given, every GPU's own there.
void record_gpu_metrics(const RunAccumulator& recorded, const std::vector<Scope>& scopes,
                        Results& all, std::vector<GpuSummary>* each);

/// `id` is a UUID or a PCI address.
bool is_gpu(const GpuFacts& gpu, std::string_view id);

/// For a GPU benchmark: adds each card's shares of its peak and of its link, and its time until
/// throttling.
void add_device_metrics(const RunAccumulator& recorded, Summary& summary);

/// For any benchmark: adds its figures per watt, trial by trial, and the GPUs' resting power.
void add_benchmark_metrics(const RunAccumulator& recorded, Summary& summary);

}  // namespace wattmark
