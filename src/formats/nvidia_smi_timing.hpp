// What the time stamps of an nvidia-smi log show: its length, its period and how many GPUs it has.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "model/units.hpp"

namespace wattmark {

/// Turns the rows' time stamps into times that never go backwards.
class LogClock {
 public:
  /// Rows of one poll may be this far out of order.
  static constexpr Seconds kJitter{0.05};

  /// Returns the row's time. Where the clock was set back, the log carries on from the time that it
  /// had reached.
  Seconds add(Seconds stamp, size_t gpu);

  Seconds first() const { return first_.value_or(Seconds(0)); }
  /// Equal to `first` if the log has only one poll.
  Seconds last() const { return periods_.empty() ? first() : latest_; }
  /// The median time between one GPU's rows, near the start of the log.
  Seconds period() const;
  size_t steps_back() const { return steps_back_; }

 private:
  std::optional<Seconds> first_;
  Seconds latest_;
  Seconds shift_;
  size_t steps_back_ = 0;
  std::vector<std::optional<Seconds>> latest_of_;
  std::vector<Seconds> periods_;
};

/// For telling GPUs apart in a log that has no index column. nvidia-smi writes a row for each GPU
/// in quick succession and then sleeps, so the rows come in bursts of equal size.
struct Polls {
  size_t gpus = 1;
  /// Between two rows of one poll. If there is none, rows go to the GPUs in rotation.
  std::optional<Seconds> longest_step;
};

/// Takes the time, a hash of the card's name and the power from each of a log's first rows.
/// Throws if the bursts vary in size.
Polls find_polls(const std::vector<Seconds>& times, const std::vector<double>& names,
                 const std::vector<double>& watts);

/// The number of GPUs that a cycle in the power suggests. A periodic load can give a false one.
size_t suspected_gpus(const std::vector<Seconds>& times, const std::vector<double>& watts);

}  // namespace wattmark
