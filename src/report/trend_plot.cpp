#include <set>
#include <span>

#include "analysis/distinctions.hpp"
#include "model/strf.hpp"
#include "report/scales.hpp"
#include "report/trends.hpp"

namespace wattmark {
namespace {

constexpr size_t kMostSpans = 500;
constexpr size_t kMostStepLabels = 6;
/// As many as a phone has room for.
constexpr size_t kNamesOnAxis = 3;

/// Of a long series: the lowest and the highest point of each span.
std::set<size_t> points_to_draw(const std::vector<HistoryPoint>& points) {
  const size_t span = (points.size() + kMostSpans - 1) / kMostSpans;
  std::set<size_t> drawn;
  for (size_t first = 0; first < points.size(); first += span) {
    const auto own = std::span(points).subspan(first, std::min(span, points.size() - first));
    const auto [lowest, highest] = std::ranges::minmax_element(own, {}, &HistoryPoint::value);
    drawn.insert({first + (lowest - own.begin()), first + (highest - own.begin())});
  }
  return drawn;
}

std::string name_on_axis(const HistorySeries& series, size_t at) {
  const HistoryPoint& point = series.points[at];
  if (series.is_by_commit && !point.commit.empty()) return point.commit.substr(0, 7);
  if (point.unix_start <= Seconds(0)) return std::to_string(at + 1);
  const bool is_one_day = local_date(series.points[0].unix_start, "%F") ==
                          local_date(series.points.back().unix_start, "%F");
  return local_date(point.unix_start, is_one_day ? "%H:%M:%S" : "%F");
}

}  // namespace

Plot plot_of(const HistorySeries& series) {
  using Shape = Plot::Layer::Shape;
  const std::vector<HistoryPoint>& points = series.points;
  const Scale scale =
      scale_for(std::ranges::max(points, {}, &HistoryPoint::value).value, series.unit);
  const auto dot_at = [&](size_t at, double value, double shift = 0) {
    return Plot::Dot{static_cast<double>(at) + shift, value / scale.size};
  };
  const char* direction = std::array{"; lower is better", "; higher is better", ""}.at(
      static_cast<size_t>(series.better));
  Plot plot{name_of(series), series.is_by_commit ? "In order of commits" : "In order of runs",
            axis_label(name_of(series), scale) + direction};
  Plot::Layer dots{
      Shape::dots, 0,
      points.size() > kMostSpans * 2 ? "the lowest and highest of each span" : "measured"};
  for (const size_t at : points_to_draw(points)) {
    const HistoryPoint& point = points[at];
    dots.dots.emplace_back(dot_at(at, point.value)).tip =
        strf("{} {} {}: {}", point.run, short_commit(point.commit), local_date(point.unix_start),
             quantity(point.value, series.unit));
  }
  plot.layers.push_back(std::move(dots));
  for (const Stretch& each : series.trend.stretches) {
    plot.layers.push_back({Shape::line,
                           1,
                           plot.layers.size() == 1 ? "fitted" : "",
                           {dot_at(each.first, each.from, -0.3), dot_at(each.last, each.to, 0.3)}});
  }
  if (!series.trend.odd.empty()) {
    plot.layers.push_back({Shape::rings, 3, "odd, and left out of the fit",
                           transformed(series.trend.odd, [&](const OddPoint& odd) {
                             return dot_at(odd.at, points[odd.at].value);
                           })});
  }
  for (const HistoryStep& step : series.trend.steps) {
    plot.marks.emplace_back(series.trend.steps.size() <= kMostStepLabels
                                ? strf("{:+.1f}%", (step.after / step.before - 1) * 100)
                                : "",
                            static_cast<double>(step.at) - 0.5);
  }
  const size_t names = std::min(kNamesOnAxis, points.size());
  for (size_t i = 0; i < names; ++i) {
    const size_t at = i * (points.size() - 1) / std::max<size_t>(names - 1, 1);
    plot.x_names.emplace_back(name_on_axis(series, at), static_cast<double>(at));
  }
  return plot;
}

}  // namespace wattmark
