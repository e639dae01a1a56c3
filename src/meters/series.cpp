#include "meters/series.hpp"

#include <algorithm>

#include "meters/statistics.hpp"

namespace wattmark {

Series combine(const std::vector<Series>& parts, Across how, size_t size) {
  Series combined(size);
  for (size_t i = 0; i < size; ++i) {
    std::optional<Figure>& whole = combined[i];
    size_t count = 0;
    for (const Series& part : parts) {
      if (!part[i]) continue;
      const Figure figure = *part[i];
      if (count++ == 0) {
        whole = figure;
        continue;
      }
      if (how == Across::most) {
        whole->value = std::max(whole->value, figure.value);
      } else if (how == Across::least) {
        whole->value = std::min(whole->value, figure.value);
      } else {
        whole->value += figure.value;
      }
      whole->source = std::max(whole->source, figure.source);
      whole->partial = whole->partial || figure.partial;
      if (figure.uncertainty)
        whole->uncertainty = whole->uncertainty.value_or(0) + *figure.uncertainty;
    }
    if (whole && how == Across::mean) whole->value /= static_cast<double>(count);
    if (whole && how == Across::sum && count < parts.size()) whole->partial = true;
  }
  return combined;
}

Series scaled(Series series, double factor, Source at_best) {
  for (std::optional<Figure>& figure : series) {
    if (!figure) continue;
    figure->value *= factor;
    figure->source = std::max(figure->source, at_best);
  }
  return series;
}

Series durations_of(const std::vector<Scope>& scopes) {
  return series_over(scopes, [](const Scope& scope) { return Figure{scope.duration.value}; });
}

bool has_any(const Series& series) {
  return std::ranges::any_of(series, [](const auto& each) { return each.has_value(); });
}

void record(Results& results, const MetricKind& kind, const std::vector<Scope>& scopes,
            const Series& series, std::string_view reason, std::string_view covers) {
  if (results[kind.name] != nullptr || find(results.absent, kind.name) != nullptr) return;
  Metric metric{.unit = std::string(kind.unit), .better = kind.better, .role = kind.role};
  const bool has_total = kind.over_trials == OverTrials::total;
  double total = 0;
  if (has_any(series)) metric.values.reserve(scopes.size());
  std::vector<double> uncertainties;
  for (size_t i = 0; i < scopes.size(); ++i) {
    if (!scopes[i].is_counted && !has_total) continue;
    const std::optional<Figure>& figure = series[i];
    if (!figure || figure->partial || scopes[i].is_unfinished())
      (scopes[i].is_counted ? metric.partial : metric.total_partial) = true;
    if (!figure) continue;
    total += figure->value;
    if (!scopes[i].is_counted) continue;
    metric.source = std::max(metric.source, figure->source);
    metric.values.push_back(figure->value);
    if (figure->uncertainty) uncertainties.push_back(*figure->uncertainty);
  }
  if (metric.values.empty()) {
    results.add_absent(kind.name, scopes.empty() ? "no trial began" : reason);
    return;
  }
  metric.value = mean(metric.values);
  metric.interval = confidence_interval(metric.values);
  if (!uncertainties.empty()) metric.uncertainty = mean(uncertainties);
  if (has_total) metric.total = total;
  if (metric.partial) metric.total_partial = false;
  metric.covers = covers;
  results.add(kind.name, std::move(metric));
}

}  // namespace wattmark
