// When a run's GPUs were at work, and how hard: the evidence for advice on them.
#pragma once

#include <optional>
#include <vector>

#include "analysis/run_accumulator.hpp"

namespace wattmark {

using Periods = std::vector<Period>;

Periods periods_of_trials(const Timeline& timeline);
Seconds length_of(const Periods& periods);
TimeMean mean_over(const History& history, const Periods& periods);

/// A card that the job had to itself, and whose utilisation was read throughout.
struct WatchedGpu {
  const GpuActivity* activity = nullptr;
  const GpuSummary* summary = nullptr;
  bool has_own_meter = false;  ///< Its sensor covers no CPU and no other GPU.

  /// From 0 to 1.
  double use_over(const Periods& periods) const {
    return mean_over(activity->use, periods).value().value_or(0);
  }
};

struct GpuWork {
  std::vector<WatchedGpu> used;
  std::vector<WatchedGpu> unused;
  bool has_every_gpu = false;  ///< If not, one of the others may have been at work at any time.

  /// Each trial is a start, a time in which the GPUs worked on and off, and a tail.
  Periods trials;
  Periods starts;
  Periods working;
  Periods tails;
};

GpuWork find_gpu_work(const RunAccumulator& recorded, const Summary& run);

}  // namespace wattmark
