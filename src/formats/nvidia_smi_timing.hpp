// What the time stamps of an nvidia-smi log show: its length and its period.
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

}  // namespace wattmark
