// Runs the trials that a sweep still lacks, each as a run of its own.
#pragma once

#include <functional>

#include "model/sweep.hpp"
#include "run/supervisor.hpp"

namespace wattmark {

struct SweepTasks {
  std::vector<Combination> values;  ///< As the plan's settings, but with no secret hidden.
  std::string prepare;              ///< For sh, as is the next. Either may be empty.
  std::string cleanup;
  /// Makes one trial of the setting at that position, in that folder.
  std::function<Measured(size_t, const Path&)> measure;
  /// Stores a trial that could not begin.
  std::function<Summary(size_t, const Path&, const Diagnostic&)> record_failure;
  std::function<void(const std::string&)> progress;
};

struct SweepEnding {
  std::optional<int> interruption;
  bool cleanup_failed = false;
};

/// A setting that fails is not tried again. A clean-up that fails is added to the plan's warnings.
SweepEnding run_sweep(const Path& set, SweepPlan& plan, const SweepTasks& tasks);

}  // namespace wattmark
