#pragma once

#include <array>
#include <optional>
#include <span>

namespace wattmark {

/// Requires a value.
double mean(std::span<const double> values);

/// Of a sample. Requires two values.
double standard_deviation(std::span<const double> values);

double t_quantile(double probability, double freedom);

/// Fisher's exact test of two frequencies, two-sided.
double fisher_test(int hits, int trials, int other_hits, int other_trials);

/// Student's 95% confidence interval of the mean. One value has none.
std::optional<std::array<double, 2>> confidence_interval(std::span<const double> values);

}  // namespace wattmark
