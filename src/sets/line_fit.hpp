// Least squares of a level or of a straight line, from sums that can be added and subtracted.
#pragma once

#include <algorithm>

namespace wattmark {

struct LineFit {
  double count = 0;
  double x = 0;
  double y = 0;
  double xx = 0;
  double xy = 0;
  double yy = 0;

  static LineFit of_point(double at, double value) {
    return {1, at, value, at * at, at * value, value * value};
  }
  LineFit operator+(const LineFit& other) const {
    return {count + other.count, x + other.x,   y + other.y,
            xx + other.xx,       xy + other.xy, yy + other.yy};
  }
  LineFit operator-(const LineFit& other) const {
    return {count - other.count, x - other.x,   y - other.y,
            xx - other.xx,       xy - other.xy, yy - other.yy};
  }

  /// The sum of the squares of x about its mean.
  double spread() const { return xx - x * x / count; }
  double slope() const { return (xy - x * y / count) / spread(); }
  /// The squares that a level leaves unexplained, and how much of them a slope explains.
  double squares_about_level() const { return std::max(yy - y * y / count, 0.0); }
  double squares_of_slope() const { return slope() * slope() * spread(); }

  double value_at(double at, bool has_slope) const {
    return y / count + (has_slope ? slope() * (at - x / count) : 0);
  }
  /// The variance of that value, over the variance of one point.
  double leverage_at(double at, bool has_slope) const {
    return 1 / count + (has_slope ? (at - x / count) * (at - x / count) / spread() : 0);
  }
};

}  // namespace wattmark
