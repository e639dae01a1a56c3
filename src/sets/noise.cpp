#include "sets/noise.hpp"

#include <algorithm>
#include <cmath>

#include "meters/statistics.hpp"

namespace wattmark {

SharedNoise::SharedNoise(std::span<const std::vector<double>> settings, double risk) {
  double freedom = 0;
  double count = 0;
  for (const std::vector<double>& values : settings) {
    Mean& own = means_.emplace_back();
    if (values.empty() || !(mean(values) > 0)) continue;
    own = {mean(values), static_cast<double>(values.size())};
    if (values.size() > 1) own.variance = std::pow(standard_deviation(values) / own.value, 2);
    variance_ += own.variance * (own.count - 1);
    freedom += own.count - 1;
    ++count;
  }
  if (freedom == 0 || count < 2) return;
  variance_ /= freedom;
  // Bonferroni's correction, over all the pairs and both directions.
  limit_ = t_quantile(1 - risk / (count * (count - 1)), freedom);
}

double SharedNoise::deviation() const {
  return std::sqrt(variance_);
}

bool SharedNoise::differ(size_t one, size_t other) const {
  const Mean& a = means_[one];
  const Mean& b = means_[other];
  if (!is_known() || a.count == 0 || b.count == 0) return false;
  // A setting that is noisier than the rest keeps its own noise.
  const double variance =
      std::max(a.variance, variance_) / a.count + std::max(b.variance, variance_) / b.count;
  return std::abs(std::log(a.value / b.value)) > limit_ * std::sqrt(variance) + 1e-9;
}

bool SharedNoise::any_differ() const {
  for (size_t one = 0; one < means_.size(); ++one) {
    for (size_t other = 0; other < one; ++other) {
      if (differ(one, other)) return true;
    }
  }
  return false;
}

}  // namespace wattmark
