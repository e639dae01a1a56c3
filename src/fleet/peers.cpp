#include "fleet/peers.hpp"

#include <algorithm>
#include <cmath>

#include "meters/statistics.hpp"

namespace wattmark {
namespace {

constexpr double kFalseAlarms = 0.02;
/// A normal distribution's standard deviation over its median absolute deviation.
constexpr double kMadScale = 1.4826;

}  // namespace

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

std::vector<size_t> slow_among(const std::vector<double>& speeds, double threshold) {
  if (speeds.size() < kFewestPeers) return {};
  const double middle = median(speeds);
  std::vector<double> offsets;
  std::vector<double> distances;
  for (const double speed : speeds) {
    offsets.push_back(speed / middle - 1);
    distances.push_back(std::abs(offsets.back()));
  }
  // Obvious outliers are left out of the spread, so that one bad node cannot hide another.
  const double cutoff = std::max(threshold, 6 * kMadScale * median(distances));
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (const double offset : offsets) {
    if (!(std::abs(offset) < cutoff)) continue;
    count += 1;
    sum += offset;
    squares += offset * offset;
  }
  std::vector<size_t> slow;
  for (size_t i = 0; i < speeds.size(); ++i) {
    const double own = offsets[i];
    if (own > -threshold) continue;
    const double self = -own < cutoff ? 1 : 0;
    const double others = count - self;
    if (others < kFewestPeers - 1) continue;
    const double centre = (sum - self * own) / others;
    const double variance =
        std::max(squares - self * own * own - others * centre * centre, 0.0) / (others - 1);
    // Student's prediction interval for one more value, shared out over the group.
    const double t = t_quantile(1 - kFalseAlarms / static_cast<double>(speeds.size()), others - 1);
    if (centre - own > t * std::sqrt(variance * (1 + 1 / others))) slow.push_back(i);
  }
  return slow;
}

}  // namespace wattmark
