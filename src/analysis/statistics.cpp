#include "analysis/statistics.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace wattmark {

double mean(std::span<const double> values) {
  // Summing differences keeps the mean of equal values exact.
  double sum = 0;
  for (const double value : values) sum += value - values[0];
  return values[0] + sum / static_cast<double>(values.size());
}

double standard_deviation(std::span<const double> values) {
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

std::optional<std::array<double, 2>> confidence_interval(std::span<const double> values) {
  if (values.size() < 2) return std::nullopt;
  using Doubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const auto count = static_cast<double>(values.size());
  const double t =
      quantile(boost::math::students_t_distribution<double, Doubles>(count - 1), 0.975);
  const double centre = mean(values);
  const double half = t * standard_deviation(values) / std::sqrt(count);
  return std::array{centre - half, centre + half};
}

}  // namespace wattmark
