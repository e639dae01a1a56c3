#include "compare/ratio.hpp"

#include <cmath>

#include "meters/statistics.hpp"

namespace wattmark {
namespace {

/// Independent variances, each with its degrees of freedom.
class Variances {
 public:
  void add(double variance, double freedom) {
    sum_ += variance;
    weighted_ += variance * variance / freedom;
  }
  void set_error_of(Ratio& ratio) const {
    ratio.error = std::sqrt(sum_);
    ratio.freedom = weighted_ > 0 ? sum_ * sum_ / weighted_ : 1;
  }

 private:
  double sum_ = 0;
  double weighted_ = 0;
};

}  // namespace

double Ratio::value() const {
  return std::exp(logarithm);
}

std::optional<Interval> Ratio::interval(double confidence) const {
  if (!error || !std::isfinite(*error) || !(freedom >= 0.5)) return std::nullopt;
  // Two noisy trials a side can give bounds that no double holds.
  const double half = std::min(t_quantile((1 + confidence) / 2, freedom) * *error, 100.0);
  return Interval{std::exp(logarithm - half), std::exp(logarithm + half)};
}

std::optional<Ratio> ratio_of_means(std::span<const double> base, std::span<const double> other) {
  if (base.empty() || other.empty() || !(mean(base) > 0) || !(mean(other) > 0)) return std::nullopt;
  Ratio ratio{std::log(mean(other) / mean(base))};
  if (!std::isfinite(ratio.logarithm)) return std::nullopt;
  if (base.size() < 2 || other.size() < 2) return ratio;
  Variances variances;
  for (const std::span<const double> values : {base, other}) {
    const auto count = static_cast<double>(values.size());
    variances.add(std::pow(standard_deviation(values) / mean(values), 2) / count, count - 1);
  }
  variances.set_error_of(ratio);
  return ratio;
}

std::optional<Ratio> ratio_under_drift(std::span<const double> base, std::span<const double> other,
                                       std::string_view order) {
  std::array<std::vector<double>, 2> logs;
  std::array<std::vector<double>, 2> places;
  for (size_t place = 0; place < order.size(); ++place) {
    if (order[place] == '-') continue;
    const size_t side = order[place] == 'b' ? 0 : 1;
    const std::span<const double> values = side == 0 ? base : other;
    if (logs[side].size() == values.size() || !(values[logs[side].size()] > 0)) return std::nullopt;
    logs[side].push_back(std::log(values[logs[side].size()]));
    places[side].push_back(static_cast<double>(place));
  }
  if (logs[0].size() < 2 || logs[1].size() < 2) return ratio_of_means(base, other);
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (size_t side = 0; side < 2; ++side) {
    const double mean_place = mean(places[side]);
    const double mean_log = mean(logs[side]);
    for (size_t i = 0; i < logs[side].size(); ++i) {
      const double x = places[side][i] - mean_place;
      const double y = logs[side][i] - mean_log;
      xx += x * x;
      xy += x * y;
      yy += y * y;
    }
  }
  const double later = mean(places[1]) - mean(places[0]);
  const double freedom = static_cast<double>(logs[0].size() + logs[1].size()) - 3;
  const double scatter = std::max(yy - xy * xy / xx, 0.0) / freedom;
  const double weight = 1 / static_cast<double>(logs[0].size()) +
                        1 / static_cast<double>(logs[1].size()) + later * later / xx;
  return Ratio{mean(logs[1]) - mean(logs[0]) - xy / xx * later, std::sqrt(scatter * weight),
               freedom};
}

Ratio geometric_mean(std::span<const Ratio> ratios) {
  const auto count = static_cast<double>(ratios.size());
  Ratio whole;
  Variances variances;
  bool has_errors = true;
  for (const Ratio& ratio : ratios) {
    whole.logarithm += ratio.logarithm / count;
    has_errors = has_errors && ratio.error;
    if (ratio.error) variances.add(std::pow(*ratio.error / count, 2), ratio.freedom);
  }
  if (has_errors) variances.set_error_of(whole);
  return whole;
}

}  // namespace wattmark
