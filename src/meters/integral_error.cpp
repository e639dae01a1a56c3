#include "meters/integral_error.hpp"

#include <cmath>

namespace wattmark {
namespace {

/// Even a momentary reading is renewed only this often.
constexpr Seconds kPowerUpdate{0.1};
/// The longest mean that a driver is known to give as the power.
constexpr Seconds kLongestWindow{1};

}  // namespace

IntegralError::Sums& IntegralError::Sums::operator+=(const Sums& other) {
  variance += other.variance;
  misplaced += other.misplaced;
  edge_power += other.edge_power;
  edges += other.edges;
  return *this;
}

void IntegralError::add(Seconds from, Watts from_power, const Reading& reading) {
  const Watts power(reading[Channel::power]);
  const Seconds length = reading.time - from;
  const Seconds spacing = length / std::max(reading.get(Channel::power_polls).value_or(1), 1.0);
  const Watts jump =
      reading.get<Watts>(Channel::power_jump).value_or(Watts(std::abs((power - from_power).value)));
  window_ = reading.get<Seconds>(Channel::power_window).value_or(Seconds(0));
  if (spacing <= kPowerUpdate) sudden_jump_ = std::max(sudden_jump_, jump);

  // A jump is anywhere between two polls, and any two may have had one as large as the largest.
  const double variance_per_second = jump.value * jump.value * spacing.value / 12;
  if (variance_per_second > 0) {
    timeline_->split(from, reading.time, [&](size_t cell, Seconds begin, Seconds end) {
      sums_[cell].variance += variance_per_second * (end - begin).value;
    });
  }

  const std::vector<Edge>& edges = timeline_->edges();
  for (; next_edge_ < edges.size() && edges[next_edge_].time <= reading.time; ++next_edge_) {
    const Edge& edge = edges[next_edge_];
    if (edge.time < from) continue;
    const Watts highest =
        std::max({from_power, power, reading.get<Watts>(Channel::power_peak).value_or(power)});
    const Watts swing = highest - std::min(from_power, power);
    for (const std::optional<size_t> cell : {edge.before, edge.after}) {
      if (!cell) continue;
      Sums& sums = sums_[*cell];
      sums.misplaced.add(edge, swing * std::min(edge.time - from, reading.time - edge.time));
      sums.edge_power.add(edge, from_power + (power - from_power) * ((edge.time - from) / length));
      sums.edges.add(edge, 1);
    }
  }
}

Joules IntegralError::over(const Scope& scope, Watts lowest, Watts highest) const {
  const Sums sums = sums_.over(scope);
  // A mean that the driver declares is allowed for by half its length, which leaves the other half.
  // Otherwise only a sudden jump shows that readings are not means.
  Seconds lag = kLongestWindow;
  if (window_ > Seconds(0)) {
    lag = window_ / 2 + kPowerUpdate;
  } else if (sudden_jump_ >= (highest - lowest) * 0.6) {
    lag = kPowerUpdate;
  }
  const Watts above_lowest = sums.edge_power.over(scope) - lowest * sums.edges.over(scope);
  return Joules(2 * std::sqrt(sums.variance)) + sums.misplaced.over(scope) +
         std::max(above_lowest, Watts(0)) * lag;
}

}  // namespace wattmark
