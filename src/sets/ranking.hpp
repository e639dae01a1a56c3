// Ranks settings by time and by energy, and says which to use. docs/sweep.md gives the method.
#pragma once

#include <optional>

#include "compare/matching.hpp"
#include "model/sweep.hpp"

namespace wattmark {

/// One setting, and the runs that were made with it.
struct Candidate {
  RankedSetting setting;  ///< With its label, and with its failure if the caller knows the reason.
  Group runs;
};

/// `speed_metric` is empty for the headline.
SettingRanking rank(const std::vector<Candidate>& candidates, double within,
                    const std::string& speed_metric = "");

/// Adds the warnings that the settings' own runs have, each kind once, and a note on any estimate.
void add_warnings_of_trials(const std::vector<Candidate>& candidates, SettingRanking& ranking);

/// The ranking of a set that is a sweep in all but name: runs of one name, host and commit, with
/// three settings or more. Nothing for any other.
std::optional<SettingRanking> rank_like_runs(const std::vector<Summary>& runs);

}  // namespace wattmark
