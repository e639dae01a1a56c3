// A ratio as people say it.
#pragma once

#include <string>

#include "model/comparison.hpp"

namespace wattmark {

enum class Aspect {
  time,    ///< Less is faster.
  rate,    ///< More is faster.
  amount,  ///< Less or more.
  level,   ///< Lower or higher.
};

Aspect aspect_of(const Metric& metric);

/// "1.8x faster", "35% less".
std::string change_in_words(double ratio, Aspect aspect);

/// Whether the interval excludes 1.
bool is_clear(const std::optional<Interval>& interval);

/// Also "no clear difference", and a word of caution if there is no interval. `subject`, if
/// there is one, says what changed: "16% more energy".
std::string finding_in_words(const SideResult& outcome, Aspect aspect,
                             std::string_view subject = "");

/// "1.8x faster on 35% less energy". `energy` may have no ratio, and `energy_name` says which it
/// is.
std::string verdict_in_words(const SideResult& speed, Aspect aspect, const SideResult& energy,
                             std::string_view energy_name);

}  // namespace wattmark
