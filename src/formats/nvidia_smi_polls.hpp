// How many GPUs take turns in rows that do not say which they are of.
//
// nvidia-smi writes a row for each GPU in quick succession and then sleeps. But one GPU's rows come
// in bursts too, from a script or from a driver that stalls, so timing alone seldom settles it. The
// readings do: one sensor repeats itself from row to row, and several differ in the same way at
// every poll.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "model/reading.hpp"

namespace wattmark {

inline constexpr size_t kMaxPolledGpus = 32;

struct SampledRow {
  static SampledRow of(Seconds time, double model, const Reading& reading);

  Seconds time;
  double model = 0;  ///< A hash of what never changes in one card.
  /// These are 0 where the row has no value.
  double power = 0;
  double temperature = 0;
  double memory = 0;
  double utilization = 0;
};

struct Polls {
  size_t gpus = 1;
  /// Between two rows of one poll. If there is none, rows go to the GPUs in rotation.
  std::optional<Seconds> longest_step;
  size_t suspected_gpus = 1;  ///< More than 1 if the rows are read as one GPU, and hint otherwise.
  Seconds pause;              ///< Between the bursts of one GPU, if it has them.
};

/// From the first rows of a log with no index. Throws if one GPU and several fit equally well.
Polls find_polls(const std::vector<SampledRow>& rows, bool has_fractions);

/// From the first rows of one index, which several machines may have. `writers` is how many logs
/// started in the file at once. That index has `row_count` rows in all, and ends at `end`.
Polls find_other_hosts(const std::vector<SampledRow>& rows, size_t writers, size_t row_count,
                       Seconds end);

}  // namespace wattmark
