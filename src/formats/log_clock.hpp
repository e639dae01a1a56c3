// What the time stamps of a log of several GPUs add up to, row by row.
#pragma once

#include <optional>
#include <vector>

#include "model/units.hpp"

namespace wattmark {

class LogClock {
 public:
  /// Rows of one poll may be this far out of order.
  static constexpr Seconds kJitter{0.05};

  /// Returns the row's time. Where the clock was set back, the log carries on from the time that it
  /// had reached.
  Seconds add(Seconds stamp, size_t gpu);

  Seconds first() const { return first_.value_or(Seconds(0)); }
  /// The rows of a single poll are one moment.
  Seconds last() const { return periods_.empty() ? first() : latest_; }
  /// The median between a GPU's rows, near the start.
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
