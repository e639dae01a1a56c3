// Runs of a set that record the same energy, where there are no readings to merge.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "model/summary.hpp"

namespace wattmark {

/// Copies of a run's folder, and further imports of a run from a file that has grown. Of each run,
/// the fullest record is not among them.
std::set<const Summary*> repeated_runs(const std::vector<Summary>& runs);

/// Another tool's file may name no host, so runs at one time on like machines may be of one
/// machine.
std::optional<Diagnostic> check_for_overlapping_reports(const std::vector<Summary>& runs,
                                                        const std::set<const Summary*>& left_out);

}  // namespace wattmark
