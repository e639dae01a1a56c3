// Runs benchmarks one after another, into one set.
#pragma once

#include <optional>
#include <vector>

#include "bench/trials.hpp"
#include "run/supervisor.hpp"

namespace wattmark {

/// Stores a run that failed or was skipped before its first trial.
Summary record_without_running(const Plan& plan, const RunOptions& run_options,
                               const Diagnostic& why);

/// Measures this machine doing nothing, and keeps no run.
Measured measure_rest(Plan plan, const Path& sysfs, const DriverAccess& driver, Seconds time);

/// Finds the GPUs through a sampler, as a run would, so a hung driver cannot hang the suite. With
/// a time to `rest`, it also takes each one's resting power. Throws if the plan names a missing
/// GPU. The result keeps the driver started for the runs that follow.
Machine survey_machine(const Plan& plan, const Path& sysfs, DriverAccess driver,
                       Seconds rest = Seconds(0));

struct SuiteOptions {
  Plan plan;  ///< Its interval, warm-up, time-out, GPUs and carbon serve for every benchmark.
  std::optional<int> repeat;
  RunOptions run_options;
  ProgressCallback progress;
};

struct SuiteResult {
  SetSummary set;
  Path folder;
  std::optional<int> interruption;
};

/// One benchmark, in the exact folder of the options. If it is interrupted, there may be no run.
Measured run_benchmark(Invocation invocation, Machine machine, const SuiteOptions& options);

/// A benchmark that fails or cannot run is recorded as such, and the others still run.
SuiteResult run_suite(std::vector<Invocation> invocations, Machine machine,
                      const SuiteOptions& options);

}  // namespace wattmark
