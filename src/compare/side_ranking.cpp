#include "compare/side_ranking.hpp"

#include <cmath>

#include "meters/statistics.hpp"

namespace wattmark {

std::optional<ComparedMetric> ranked_figure(const Comparison& comparison) {
  if (comparison.benchmarks.size() != 1) {
    if (comparison.score.empty()) return std::nullopt;
    return ComparedMetric{.better = Better::higher, .sides = comparison.score};
  }
  const ComparedBenchmark& benchmark = comparison.benchmarks[0];
  const ComparedMetric* headline = find(benchmark.metrics, benchmark.headline[0]);
  return headline != nullptr ? std::optional(*headline) : std::nullopt;
}

std::vector<RankedSide> rank_sides(const Comparison& comparison) {
  const std::optional<ComparedMetric> figure = ranked_figure(comparison);
  if (comparison.labels.size() < 3 || !figure) return {};
  std::vector<RankedSide> ranking;
  // Half the width of each interval, as a logarithm.
  std::vector<std::optional<double>> margins;
  std::vector<double> known_margins;
  for (const SideResult& side : figure->sides) {
    // If the first side failed, there are values but no ratios.
    std::optional<double> speed = figure->sides[0].ratio ? side.ratio : side.value;
    if (side.partial || !(speed > 0.0)) speed.reset();
    if (speed && figure->better == Better::lower) speed = 1 / *speed;
    ranking.push_back({ranking.size(), speed});
    margins.emplace_back();
    if (side.interval)
      margins.back() =
          known_margins.emplace_back(std::log((*side.interval)[1] / (*side.interval)[0]) / 2);
  }
  if (!known_margins.empty()) margins[0] = median(known_margins);
  std::ranges::stable_sort(ranking, std::greater(), &RankedSide::speed);
  const RankedSide best = ranking[0];
  if (!best.speed) return {};
  for (RankedSide& each : ranking) {
    if (!each.speed) continue;
    *each.speed /= *best.speed;
    // Intervals that do not overlap are a strict test, which allows for the many pairs.
    const std::optional<double>& own = margins[each.side];
    const std::optional<double>& other = margins[best.side];
    each.is_tied =
        each.side != best.side && own && other && -std::log(*each.speed) <= *own + *other;
  }
  return ranking;
}

}  // namespace wattmark
