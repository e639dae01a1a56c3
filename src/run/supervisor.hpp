// Runs a plan's trials. While one is in progress it only launches and waits, and touches no disk,
// so that nothing that goes wrong with measuring can harm the workload or the clock.
#pragma once

#include <string>

#include "launch/container.hpp"
#include "launch/workload.hpp"
#include "model/summary.hpp"
#include "run/followers.hpp"
#include "run/grid_follower.hpp"
#include "run/trial_hooks.hpp"
#include "sampling/samplers.hpp"
#include "store/run_folder.hpp"

namespace wattmark {

struct RunOptions {
  Destination destination;
  Path sysfs;
  DriverAccess driver;
  bool shows_status = false;
  TrialHooks* hooks = nullptr;  ///< Null for CommandTrials.
  Named<std::string> service_environment;
  bool is_scratch = false;   ///< It will not be kept, so where it came from does not matter.
  bool spares_disk = false;  ///< Readings are kept in memory during a trial.
  bool is_silent = false;    ///< The command gets no input, and its output is only saved.
  GridAccess grid;
  Seconds grid_timeout = kGridTimeout;
  std::optional<Container> container;
  std::vector<Follower> followers;
  Diagnostics diagnostics;  ///< What is known before the run, for its record.
  Path outside_metrics;     ///< A metrics.yml that is taken if the command writes it.
  /// Told when wattmark is waiting for the run's folder to answer. It is called on another thread.
  std::function<void(const std::string&)> announce;
  /// Told of the run's folder once it is sure to stay, and whether the output is being shown.
  std::function<void(const Path&, bool)> on_start;
  /// Told the address for marks when a trial's clock has started. It must not wait.
  std::function<void(const std::string&)> on_trial_start;
  Named<std::string> tags;
  /// If set, it makes each trial's workload, which is then not simply the plan's command.
  std::function<std::unique_ptr<Workload>(Command)> make_workload;
  std::optional<Provenance> provenance;  ///< If it is not that of this process.
};

struct Measured {
  Summary summary;
  int exit_code = 0;
  std::optional<int> interruption;  ///< The signal that ended the run.
  std::string launch_failure;       ///< Why the command could not be started.
  bool grid_was_late = false;
};

/// Of a run that begins now.
RunHeader header_for(const Plan& plan, const RunOptions& options);

/// Throws only before the first trial, and then leaves nothing behind.
Measured measure(const Plan& plan, const RunOptions& options);

}  // namespace wattmark
