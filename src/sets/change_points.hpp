// Finds the steps, the slow drifts and the odd points in a series. docs/history.md gives the method
// and its error rates.
//
// E-divisive means, which Apache Otava uses, cuts a drift into a staircase. So each stretch here is
// a level or a slope, whichever explains it more cheaply.
#pragma once

#include <span>

#include "model/history.hpp"

namespace wattmark {

inline constexpr size_t kFewestPoints = 6;

/// The values must be positive. `risk` is the chance of finding anything in a flat series, and a
/// change of less than the share `threshold` is not named.
Trend find_changes(std::span<const double> values, double risk, double threshold);

}  // namespace wattmark
