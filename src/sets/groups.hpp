// A set's totals, divided among its users, months or any other key.
#pragma once

#include <string>
#include <vector>

#include "model/summary.hpp"

namespace wattmark {

/// By model, the most first. A GPU counts for the whole of each trial, busy or not, and only once
/// however many runs measured it at a time.
Named<double> gpu_hours_by_model(const std::vector<const Summary*>& runs);
double gpu_hours_of(const std::vector<const Summary*>& runs);

/// The part of a run's total of that metric that is in the set's total.
double counted_total(const SetSummary& set, size_t run, const MetricKind& kind);

/// In order of their values. Their totals add up to the set's.
std::vector<RunGroup> group_by(const SetSummary& set, const std::string& key);

}  // namespace wattmark
