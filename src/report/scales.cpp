#include "report/scales.hpp"

#include <cmath>

#include "model/strf.hpp"
#include "present/quantities.hpp"
#include "text/numbers.hpp"

namespace wattmark {

Scale time_scale(double seconds) {
  if (seconds > 3 * 3600) return {"h", 3600};
  return seconds > 600 ? Scale{"min", 60} : Scale{"s", 1};
}

Scale energy_scale(double joules) {
  if (is_in_kilowatt_hours(Joules(joules))) return {"kWh", kKilowattHour.value};
  return joules > 3e3 ? Scale{"kJ", 1e3} : Scale{"J", 1};
}

Scale scale_for(double value, const std::string& unit) {
  if (unit == "s" && value >= 1) return time_scale(value);
  if (unit == "J" && value >= 1) return energy_scale(value);
  // Any other takes the prefix that a table would give it.
  const std::string shown = quantity(value, unit);
  const size_t space = shown.find(' ');
  const std::optional<double> number = parse_number(shown.substr(0, space));
  if (space == std::string::npos || !(number > 0.0)) return {unit};
  const double base = unit == "B" ? 1024 : 1000;
  return {shown.substr(space + 1),
          std::pow(base, std::round(std::log(value / *number) / std::log(base)))};
}

std::string axis_label(const std::string& name, const Scale& scale) {
  return scale.unit.empty() ? name : strf("{} ({})", name, scale.unit);
}

std::optional<Interval> scaled(const std::optional<Interval>& range, const Scale& scale) {
  if (!range) return std::nullopt;
  return Interval{(*range)[0] / scale.size, (*range)[1] / scale.size};
}

}  // namespace wattmark
