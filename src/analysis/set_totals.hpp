// The energy and carbon of a set of runs.
//
// Runs that overlap on one machine read the same sensors, so adding their figures would count some
// energy twice. For those, the raw readings of all are merged and metered as one.
#pragma once

#include <functional>
#include <vector>

#include "model/journal_sink.hpp"
#include "model/summary.hpp"

namespace wattmark {

/// Sends a run's journal to the sink and returns its recording interval. Called only for runs that
/// overlap.
using Replay = std::function<Seconds(const Summary& run, JournalSink& sink)>;

bool are_of_one_host(const std::vector<Summary>& runs);

/// Runs with the same clock can overlap. Empty for one that can be placed on none.
std::string clock_of(const Summary& run);

SetSummary summarise_set(std::vector<Summary> runs, const Replay& replay);

/// Whether a run brings only `energy_own` to a set's totals, because it is charged on that.
bool claims_own_share(const Summary& run);
/// The metric that it brings to a set's total of `kind`. Only that of `energy` can be another.
MetricKind claimed_kind(const Summary& run, const MetricKind& kind = metric::kEnergy);
/// The joules that it brings, before any that other runs claim too are taken off.
double claimed_energy(const Summary& run);
/// The CPU's part of those.
double claimed_cpu_energy(const Summary& run);
/// The part of those that no sensor measured as such.
double estimated_energy(const Summary& run);

}  // namespace wattmark
