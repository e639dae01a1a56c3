// The journal of a job whose GPUs and processes do what a test says, at each second. Nothing here
// takes real time.
#pragma once

#include <functional>
#include <memory>

#include "analysis/run_accumulator.hpp"

namespace wattmark::test {

/// A card draws 60 W when idle and 360 W when fully used, in a straight line between.
struct MadeUpGpu {
  std::function<double(double time)> use = [](double) { return 95; };  ///< In percent.
  double memory_gib = 60;                                              ///< Of 80.
  double tensor = 50;
  double fp32 = 10;
  double fp64 = 0;
  bool reports_use = true;
};

struct MadeUpJob {
  double seconds = 600;
  int trials = 1;  ///< Each lasts `seconds`, and the GPUs' times start again in each.
  std::vector<MadeUpGpu> gpus{MadeUpGpu{}};
  /// Steady rates.
  double cpus = 2;
  double threads_waiting = 0;
  double blocked_share = 0;
  double bytes_read = 0;
  double bytes_written = 0;
  double memory_gib = 10;

  RunHeader header{.host = {.cpu_count = 64, .usable_cpu_count = 16}};
  std::vector<Event> events;  ///< In the first trial.
  std::optional<TrialEnded> ending = TrialEnded{};

  std::unique_ptr<RunAccumulator> recorded() const;
  Summary summary() const;
};

}  // namespace wattmark::test
