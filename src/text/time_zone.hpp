#pragma once

#include <ctime>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "model/units.hpp"

namespace wattmark {

/// Turns wall-clock times into UTC with the system's zone database.
class TimeZone {
 public:
  /// `Europe/London`, `UTC` or `+01:00`; empty for this machine's zone. Throws on an unknown one.
  explicit TimeZone(std::string_view name);

  const std::string& name() const { return name_; }

  /// The hour before summer time ends comes twice. A time in it is taken as the first, unless that
  /// would be well before `previous`.
  Seconds to_unix(Seconds wall_clock, std::optional<Seconds> previous);

 private:
  void look_up(time_t quarter);

  std::string name_;
  std::function<long(time_t)> offset_at_;  ///< In seconds east of UTC.
  // Zones change on the quarter hour, so one look-up serves that long.
  time_t quarter_ = -1;
  Seconds first_offset_;
  Seconds second_offset_;
};

}  // namespace wattmark
