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

}  // namespace wattmark
