// A set's totals, divided among its users, months or any other key.
#pragma once

#include <string>
#include <vector>

#include "model/summary.hpp"

namespace wattmark {

/// A GPU counts for the whole of each trial, busy or not. Runs that measured one at the same time
/// divide that time between them.
struct GpuHours {
  double total = 0;
  Named<double> by_model;  ///< The most first.
  std::vector<double> by_run;
};

GpuHours gpu_hours_of(const SetSummary& set);

/// Of a run on its own.
double gpu_hours_of(const Summary& run);

/// The part of a run's total of that metric that is in the set's total.
double counted_total(const SetSummary& set, size_t run, const MetricKind& kind);

/// In order of their values. Their totals add up to the set's.
std::vector<RunGroup> group_by(const SetSummary& set, const std::string& key);

}  // namespace wattmark
