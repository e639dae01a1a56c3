// The unit of an axis.
#pragma once

#include <string>

#include "model/comparison.hpp"

namespace wattmark {

struct Scale {
  std::string unit;
  double size = 1;  ///< Of that unit, in base units.
};

/// Each takes the largest value on the axis.
Scale time_scale(double seconds);
Scale energy_scale(double joules);
Scale scale_for(double value, const std::string& unit);

/// "Energy (kJ)"
std::string axis_label(const std::string& name, const Scale& scale);

std::optional<Interval> scaled(const std::optional<Interval>& range, const Scale& scale);

}  // namespace wattmark
