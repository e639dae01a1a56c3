// Three sides or more, in order of speed.
#pragma once

#include "model/comparison.hpp"

namespace wattmark {

/// With more sides than this, there is no room for a verdict and a column for each.
inline constexpr size_t kMostSidesApart = 3;

/// The score if there are several benchmarks, or else the only one's first headline metric. Nothing
/// if there is neither.
std::optional<ComparedMetric> ranked_figure(const Comparison& comparison);

/// Empty for two sides.
std::vector<RankedSide> rank_sides(const Comparison& comparison);

}  // namespace wattmark
