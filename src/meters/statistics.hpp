#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

namespace wattmark {

/// A normal distribution's standard deviation over its median absolute deviation.
inline constexpr double kMadScale = 1.4826;

/// Requires a value.
double mean(std::span<const double> values);

/// Of a sample. Requires two values.
double standard_deviation(std::span<const double> values);

/// These two require a value. `share` is of the values that are below the result.
double median(std::vector<double> values);
double quantile(std::vector<double> values, double share);

/// By nearest rank, so that it is a value that was seen. Requires a value.
double percentile(std::vector<double> values, double percent);

double t_quantile(double probability, double freedom);

/// The logarithm of an upper bound on the chance that Student's t exceeds `t`, which is positive.
/// The bound is close for small chances, even those that no double holds.
double log_t_tail(double t, double freedom);

/// The logarithm of the number of ways to choose `some` of `all`.
double log_choices(double all, double some);

/// The chance of a ratio of variances of at least `f`, if the two are really the same.
double f_test(double f, double upper_freedom, double lower_freedom);

/// Fisher's exact test of two frequencies, two-sided.
double fisher_test(int hits, int trials, int other_hits, int other_trials);

/// Student's 95% confidence interval of the mean. One value has none. It stops at zero if no value
/// is negative.
std::optional<std::array<double, 2>> confidence_interval(std::span<const double> values);

}  // namespace wattmark
