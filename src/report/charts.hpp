// From results to what is drawn.
#pragma once

#include "compare/matching.hpp"
#include "report/document.hpp"

namespace wattmark {

/// How many of the job's own figures get a panel.
inline constexpr size_t kMostCurves = 12;

/// How many groups a scatter plot has room for.
inline constexpr size_t kMostSeries = 16;

/// It has no panels if the run has no readings.
Timelines timelines_of(const Summary& run, const Traces& traces);

/// A point for each trial. Nothing if there are fewer than two.
std::optional<Scatter> energy_against_time(const Named<Group>& groups);

}  // namespace wattmark
