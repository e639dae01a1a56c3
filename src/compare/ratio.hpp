// The ratio of two sets of trials, estimated on the scale of its logarithm.
#pragma once

#include <optional>
#include <span>

#include "model/comparison.hpp"

namespace wattmark {

struct Ratio {
  double logarithm = 0;
  std::optional<double> error;  ///< Standard error. Nothing if a side has one trial.
  double freedom = 0;

  double value() const;
  std::optional<Interval> interval(double confidence) const;
};

/// Mean over mean, by Welch's t and the delta method. Nothing unless both means are positive.
std::optional<Ratio> ratio_of_means(std::span<const double> base, std::span<const double> other);

/// Least squares of log(value) on the side and on the trial's place in `order`, which takes a
/// steady drift out. `order` has a 'b' for each of `base`, an 'n' for each of `other`, and a '-'
/// for a trial that is left out. Nothing unless every value is positive.
std::optional<Ratio> ratio_under_drift(std::span<const double> base, std::span<const double> other,
                                       std::string_view order);

/// Of ratios from separate trials, by Satterthwaite's degrees of freedom. Requires one.
Ratio geometric_mean(std::span<const Ratio> ratios);

}  // namespace wattmark
