// From one figure per trial to a metric.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "meters/timeline.hpp"
#include "model/metric.hpp"

namespace wattmark {

struct Figure {
  double value = 0;
  Source source = Source::measured;
  bool partial = false;
  std::optional<double> uncertainty;  ///< Plus or minus.
};

/// One entry per scope.
using Series = std::vector<std::optional<Figure>>;

template <class FigureOf>
Series series_over(const std::vector<Scope>& scopes, FigureOf figure_of) {
  return transformed(scopes,
                     [&](const Scope& scope) { return std::optional<Figure>(figure_of(scope)); });
}

/// Combines several devices' series, with the weakest of their sources. A sum that lacks one of its
/// parts is partial. Uncertainties add up, since the devices are read alike and may err alike.
Series combine(const std::vector<Series>& parts, Across how, size_t size);

/// Each figure times `factor`, with a source no stronger than `at_best`.
Series scaled(Series series, double factor, Source at_best = Source::measured);

Series durations_of(const std::vector<Scope>& scopes);

bool has_any(const Series& series);

/// Adds the metric to `results`, or if no counted scope has a figure, the reason. A name that
/// is there already stays as it is.
void record(Results& results, const MetricKind& kind, const std::vector<Scope>& scopes,
            const Series& series, std::string_view reason, std::string_view covers = {});

}  // namespace wattmark
