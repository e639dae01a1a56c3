#include "sets/noise.hpp"

#include <algorithm>
#include <cmath>

#include "meters/statistics.hpp"

namespace wattmark {

SharedNoise::SharedNoise(std::span<const std::vector<double>> settings, double risk) {
  double count = 0;
  for (const std::vector<double>& values : settings) {
    Mean& own = means_.emplace_back();
    if (values.empty() || !(mean(values) > 0)) continue;
    own = {mean(values), static_cast<double>(values.size())};
    if (values.size() > 1) own.variance = std::pow(standard_deviation(values) / own.value, 2);
    ++count;
  }
  // Bonferroni's correction, over all the pairs and both directions.
  if (count >= 2) pool(risk / (count * (count - 1)));
}

void SharedNoise::pool(double risk_of_pair) {
  constexpr double kWildByChance = 0.005;
  constexpr double kLeastWildDeviation = 0.02;
  std::vector<Mean*> pooled;
  for (Mean& each : means_) {
    if (each.count > 1) pooled.push_back(&each);
  }
  std::ranges::sort(pooled, {}, &Mean::variance);
  double squares = 0;
  double freedom = 0;
  bool is_wild = false;
  for (size_t i = 0; i < pooled.size(); ++i) {
    Mean& each = *pooled[i];
    // The quieter half are the yardstick, so that several wild ones cannot hide each other.
    if (!is_wild && i * 2 >= pooled.size() &&
        each.variance > kLeastWildDeviation * kLeastWildDeviation) {
      const double ratio = each.variance / (squares / freedom);
      is_wild = !std::isfinite(ratio) ||
                f_test(ratio, each.count - 1, freedom) * static_cast<double>(pooled.size()) <
                    kWildByChance;
    }
    if (is_wild) {
      each.own_limit = t_quantile(1 - risk_of_pair, each.count - 1);
      continue;
    }
    squares += each.variance * (each.count - 1);
    freedom += each.count - 1;
  }
  if (freedom == 0) return;
  variance_ = squares / freedom;
  limit_ = t_quantile(1 - risk_of_pair, freedom);
}

std::vector<size_t> SharedNoise::wild() const {
  std::vector<size_t> found;
  for (size_t i = 0; i < means_.size(); ++i) {
    if (means_[i].own_limit > 0) found.push_back(i);
  }
  return found;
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
  return std::abs(std::log(a.value / b.value)) >
         std::max({limit_, a.own_limit, b.own_limit}) * std::sqrt(variance) + 1e-9;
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
