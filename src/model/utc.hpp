#pragma once

#include <string>

#include "model/units.hpp"

namespace wattmark {

/// For messages: 2026-03-29 00:30 UTC, with seconds if there are any.
std::string in_utc(Seconds unix_time);

/// By strftime's pattern.
std::string in_utc(Seconds unix_time, const char* pattern);

/// The latest whole multiple of `step` that is not after `time`.
Seconds round_down(Seconds time, Seconds step);

inline constexpr Seconds kHour{3600};
inline constexpr Seconds kDay{86400};
inline constexpr Seconds kYear = kDay * 365;

}  // namespace wattmark
