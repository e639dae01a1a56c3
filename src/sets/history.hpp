// Puts a set's runs in order, divides them into series, and finds what changed in each.
#pragma once

#include "model/history.hpp"
#include "os/files.hpp"

namespace wattmark {

enum class HistoryBy { run, commit, host };

struct HistoryRules {
  std::vector<std::string> metrics;  ///< Empty for each series' headline.
  HistoryBy by = HistoryBy::run;
  double threshold = 0.02;
  std::vector<Path> checkouts;  ///< Where to ask git for the order of the commits.
};

/// Throws if no run has one of the metrics, or with `commit` if none has a commit.
RunHistory history_of(const std::vector<Summary>& runs, const HistoryRules& rules);

}  // namespace wattmark
