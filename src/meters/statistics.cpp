#include "meters/statistics.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numbers>

namespace wattmark {

using Doubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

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

double t_quantile(double probability, double freedom) {
  return boost::math::quantile(boost::math::students_t_distribution<double, Doubles>(freedom),
                               probability);
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values[static_cast<size_t>(static_cast<double>(values.size()) * share + 1e-9)];
}

double percentile(std::vector<double> values, double percent) {
  std::ranges::sort(values);
  const double rank = std::ceil(percent * static_cast<double>(values.size()) / 100 - 1e-9);
  return values[static_cast<size_t>(std::max(rank, 1.0)) - 1];
}

// The density at t, times (1 + t^2 / freedom) / t. It is Mills's ratio for the t-distribution.
double log_t_tail(double t, double freedom) {
  const double log_density_at_zero = std::lgamma((freedom + 1) / 2) - std::lgamma(freedom / 2) -
                                     std::log(freedom * std::numbers::pi) / 2;
  return log_density_at_zero - (freedom - 1) / 2 * std::log1p(t * t / freedom) - std::log(t);
}

double log_choices(double all, double some) {
  return std::lgamma(all + 1) - std::lgamma(some + 1) - std::lgamma(all - some + 1);
}

double f_test(double f, double upper_freedom, double lower_freedom) {
  return boost::math::ibeta(lower_freedom / 2, upper_freedom / 2,
                            lower_freedom / (lower_freedom + upper_freedom * f), Doubles());
}

double fisher_test(int hits, int trials, int other_hits, int other_trials) {
  const int all = hits + other_hits;
  const auto chance = [&](int here) {
    return std::exp(log_choices(trials, here) + log_choices(other_trials, all - here) -
                    log_choices(1.0 * trials + other_trials, all));
  };
  const double seen = chance(hits) * (1 + 1e-7);
  double sum = 0;
  for (int here = std::max(0, all - other_trials); here <= std::min(all, trials); ++here)
    sum += chance(here) <= seen ? chance(here) : 0;
  return std::min(sum, 1.0);
}

std::optional<std::array<double, 2>> confidence_interval(std::span<const double> values) {
  if (values.size() < 2) return std::nullopt;
  const auto count = static_cast<double>(values.size());
  const double t = t_quantile(0.975, count - 1);
  const double centre = mean(values);
  const double half = t * standard_deviation(values) / std::sqrt(count);
  const double lowest = std::ranges::min(values) >= 0 ? 0 : centre - half;
  return std::array{std::max(centre - half, lowest), centre + half};
}

}  // namespace wattmark
