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

/// The chance of a ratio of variances of at least `f`, if the two are really the same.
double f_test(double f, double upper_freedom, double lower_freedom);

/// Fisher's exact test of two frequencies, two-sided.
double fisher_test(int hits, int trials, int other_hits, int other_trials);

/// Student's 95% confidence interval of the mean. One value has none. It stops at zero if no value
/// is negative.
std::optional<std::array<double, 2>> confidence_interval(std::span<const double> values);

}  // namespace wattmark
