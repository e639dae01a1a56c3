// The runs that a command's paths hold, and that --where, --since and --before keep.
#pragma once

#include "cli/settings.hpp"
#include "results/results.hpp"

namespace wattmark {

struct SelectedRuns {
  std::string title;          ///< The paths.
  std::vector<Summary> runs;  ///< The oldest first. A run under two of the paths is there once.
  Diagnostics unreadable;
  Diagnostics warnings;  ///< On keys that no run has, and on runs with no date.
  size_t left_out = 0;   ///< By the options.

  /// Throws, saying why, if there is no run.
  void require_some() const;
};

/// With no path, it is the results folder. `also` is as for `for_each_run`, and `key` is a further
/// one to warn of if no run has it.
SelectedRuns select_runs(const Settings& settings, Detail detail,
                         const std::vector<std::string>& also = {}, const std::string& key = "");

}  // namespace wattmark
