// Finds the slow outliers among similar nodes, GPUs or links.
#pragma once

#include <cstddef>
#include <vector>

namespace wattmark {

/// Among fewer, a slow one cannot be told from a wide spread.
inline constexpr size_t kFewestPeers = 4;

/// Requires a value.
double median(std::vector<double> values);

/// Given speeds whose median is positive, the positions of those that are at least `threshold`
/// below the median, and further below it than healthy peers with that spread would be in 2% of
/// such groups.
std::vector<size_t> slow_among(const std::vector<double>& speeds, double threshold);

}  // namespace wattmark
