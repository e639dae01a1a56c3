#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/units.hpp"

namespace wattmark {

/// How to read 03/04/2026.
enum class DateOrder { unknown, day_first, month_first };

/// A date and time as it was written.
struct Stamp {
  Seconds wall_clock;             ///< Since 1970, as if the zone were UTC.
  std::optional<Seconds> offset;  ///< East of UTC, if the text says.
  bool has_seconds = false;
  bool has_fraction = false;
  bool ambiguous = false;                  ///< Day and month could be swapped; day first assumed.
  DateOrder implies = DateOrder::unknown;  ///< Set if only one order gives a valid date.
};

/// Reads year-first, day-first and month-first dates, with the month in figures or in English,
/// followed by a time of day.
std::optional<Stamp> parse_stamp(std::string_view written, DateOrder order = DateOrder::unknown);

/// `parse_stamp` for the millions of times in a log. It parses each minute only once.
class StampReader {
 public:
  explicit StampReader(DateOrder order) : order_(order) {}
  std::optional<Stamp> read(std::string_view written);

 private:
  DateOrder order_;
  std::string before_seconds_;
  std::string after_seconds_;
  std::optional<Stamp> minute_;
};

/// How far east of UTC `Z`, `UTC`, `GMT-5`, `+0530` or `+05:30` is.
std::optional<Seconds> parse_utc_offset(std::string_view written);

/// 2026-03-29T00:59:58.250Z
std::string iso_8601(Seconds unix_time);

/// 2026-03-29T00:59:58Z
std::string iso_8601_seconds(Seconds unix_time);

}  // namespace wattmark
