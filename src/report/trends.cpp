#include "report/trends.hpp"

#include <cmath>

#include "analysis/distinctions.hpp"
#include "compare/wording.hpp"
#include "model/strf.hpp"
#include "sets/change_points.hpp"

namespace wattmark {
namespace {

constexpr size_t kMostPointRows = 40;
constexpr size_t kMostFindings = 30;
constexpr size_t kMostTrendPlots = 12;
/// If a step of this share could go unseen, to find none says little.
constexpr double kLargestUnseen = 0.25;

bool is_judged(const HistorySeries& series) {
  return !series.trend.stretches.empty();
}

bool is_worse(const HistorySeries& series, double ratio) {
  return series.better == Better::neither || (ratio > 1) == (series.better == Better::lower);
}

std::string change_of(const HistorySeries& series, double ratio) {
  return change_in_words(ratio, aspect_of({.better = series.better, .role = series.role}));
}

/// The commit, or else the run's folder.
std::string point_in_words(const HistorySeries& series, size_t at) {
  const HistoryPoint& point = series.points[at];
  std::string run = point.path.empty() ? point.run : point.path;
  if (series.is_by_commit && !point.commit.empty())
    return strf("commit {}{} ({})", short_commit(point.commit), point.is_dirty ? " with edits" : "",
                run);
  return point.unix_start > Seconds(0) ? strf("{} ({})", run, local_date(point.unix_start)) : run;
}

std::string size_in_words(const HistorySeries& series, double before, double after,
                          const Interval& interval) {
  const auto signed_percent = [](double ratio) { return strf("{:+.1f}%", (ratio - 1) * 100); };
  const auto shown = [&](double value) {
    const Metric metric = in_units_for({.value = value, .unit = series.unit}, Joules(before));
    return brief(&metric);
  };
  return strf("{} to {}, or {} (95% interval {} to {})", shown(before), shown(after),
              signed_percent(after / before), signed_percent(interval[0]),
              signed_percent(interval[1]));
}

Paragraph step_in_words(const HistorySeries& series, const HistoryStep& step) {
  const double ratio = step.after / step.before;
  std::string text = strf("{} is {} from {} on: {}.", name_of(series), change_of(series, ratio),
                          point_in_words(series, step.at),
                          size_in_words(series, step.before, step.after, step.interval));
  const std::string& last_good = series.points[step.earliest - 1].commit;
  const std::string& first_bad = series.points[step.latest].commit;
  if (step.earliest != step.latest)
    text += strf(" It may have begun anywhere from {} to {}.",
                 point_in_words(series, step.earliest), point_in_words(series, step.latest));
  if (step.may_be_drift) text += " A slow drift would explain it nearly as well.";
  if (!last_good.empty() && !first_bad.empty()) {
    text += last_good == first_bad ? " The commit did not change."
                                   : strf(" The commits in question are {}..{}.",
                                          short_commit(last_good), short_commit(first_bad));
  }
  const auto changes = transformed(step.other_changes, [](const Difference& each) {
    const auto value = [&](size_t side) {
      return each.values[side].empty() ? "none" : shortened(printable(each.values[side]), 60);
    };
    return strf("{}, from {} to {}", each.name, value(0), value(1));
  });
  text += changes.empty() ? " Nothing else that is recorded changed then."
                          : strf(" What else changed then: {}.", join(changes, "; "));
  return {is_worse(series, ratio) ? Tone::bad : Tone::good, "step", text, false, false, true};
}

Paragraph drift_in_words(const HistorySeries& series, const SlowDrift& drift) {
  const double ratio = drift.to / drift.from;
  return {is_worse(series, ratio) ? Tone::warning : Tone::good, "drift",
          strf("{} gradually became {} between {} and {}: {}.", name_of(series),
               change_of(series, ratio), point_in_words(series, drift.first),
               point_in_words(series, drift.last),
               size_in_words(series, drift.from, drift.to, drift.interval))};
}

Paragraph odd_in_words(const HistorySeries& series, const OddPoint& odd) {
  const bool is_newest = odd.at + 1 == series.points.size();
  return {is_newest && is_worse(series, odd.ratio) ? Tone::warning : Tone::faint, "odd run",
          strf("{} is {} at {}, unlike the runs around it.{}", name_of(series),
               change_of(series, odd.ratio), point_in_words(series, odd.at),
               is_newest ? " That is the newest, so it may be the start of a step. Run it again."
                         : "")};
}

void add_findings(const RunHistory& history, bool shows_all, Document& document) {
  std::vector<Paragraph> found;
  for (const HistorySeries& series : history.series) {
    for (const HistoryStep& step : series.trend.steps) found.push_back(step_in_words(series, step));
    for (const SlowDrift& drift : series.trend.drifts)
      found.push_back(drift_in_words(series, drift));
  }
  for (const HistorySeries& series : history.series) {
    for (const OddPoint& odd : series.trend.odd) found.push_back(odd_in_words(series, odd));
  }
  const size_t shown = shows_all ? found.size() : std::min(found.size(), kMostFindings);
  for (size_t i = 0; i < shown; ++i) document.add(found[i]);
  if (shown < found.size())
    document.add(
        Paragraph{Tone::faint, "note", strf("history --all names {} more.", found.size() - shown)});
}

Paragraph verdict_of(const RunHistory& history) {
  size_t steps = 0;
  size_t drifts = 0;
  size_t unjudged = 0;
  bool has_loss = false;
  bool ends_oddly = false;
  double least_change = 0;
  for (const HistorySeries& series : history.series) {
    const Trend& trend = series.trend;
    steps += trend.steps.size();
    drifts += trend.drifts.size();
    unjudged += is_judged(series) ? 0 : 1;
    for (const HistoryStep& each : trend.steps)
      has_loss = has_loss || is_worse(series, each.after / each.before);
    for (const SlowDrift& each : trend.drifts)
      has_loss = has_loss || is_worse(series, each.to / each.from);
    ends_oddly =
        ends_oddly || (!trend.odd.empty() && trend.odd.back().at + 1 == series.points.size());
    least_change = std::max(least_change, trend.least_change);
  }
  if (history.ends_in_failure && steps + drifts == 0)
    return {Tone::bad, "failing",
            "The newest runs failed or timed out. No change was found in the others.", true};
  if (unjudged == history.series.size()) {
    return {Tone::warning, "too few runs",
            strf("It takes {} points of one series to tell a change from noise. wattmark compare "
                 "takes fewer.",
                 kFewestPoints),
            true};
  }
  const HistorySeries& first = history.series[0];
  std::string scope =
      history.series.size() == 1
          ? strf("in {}, over {}", name_of(first), counted(first.points.size(), "point"))
          : strf("in {} series", history.series.size() - unjudged);
  if (unjudged > 0) scope += strf(", with {} more too short to judge", unjudged);
  if (steps + drifts == 0) {
    const bool is_too_noisy = least_change > kLargestUnseen;
    return {ends_oddly || unjudged > 0 || is_too_noisy ? Tone::warning : Tone::good,
            is_too_noisy ? "too noisy to tell" : "no change found",
            strf("No step or drift {}{}. It would take a step of about {}% to be found.", scope,
                 ends_oddly ? ", but the newest run is odd" : "", figures(least_change * 100, 2)),
            true};
  }
  std::vector<std::string> counts;
  if (steps > 0) counts.push_back(counted(steps, "step"));
  if (drifts > 0) counts.push_back(counted(drifts, "drift"));
  return {has_loss || history.ends_in_failure ? Tone::bad : Tone::good, "changed",
          strf("{} {}.", join(counts, " and "), scope), true};
}

/// A mark whose place shows the value, between the series' lowest and highest.
std::string gauge(double value, double lowest, double highest) {
  constexpr double kColumns = 20;
  const double span = std::max(highest - lowest, highest * 0.04);
  return '|' +
         std::string(static_cast<size_t>(std::lround((value - lowest) / span * kColumns)), ' ') +
         'o';
}

Table point_table(const HistorySeries& series, size_t first, bool is_page) {
  using Kind = Table::Kind;
  Table table({{"Commit", Kind::identifier, 7},
               {"Run", Kind::text, 5},
               {"Started", Kind::whole_text, 2},
               {"Runs", Kind::number, 1},
               {printable(series.metric), Kind::number},
               {"", Kind::whole_text, 4},
               {"", Kind::whole_text, 8}});
  const auto [lowest, highest] =
      std::ranges::minmax(transformed(series.points, &HistoryPoint::value));
  std::vector<Table::Cell> remarks(series.points.size(), "");
  for (const OddPoint& odd : series.trend.odd) remarks[odd.at] = {"odd", Tone::warning};
  for (const HistoryStep& step : series.trend.steps) {
    const double ratio = step.after / step.before;
    remarks[step.at] = {"step: " + change_of(series, ratio),
                        is_worse(series, ratio) ? Tone::bad : Tone::good};
  }
  const bool has_repeats = std::ranges::max(series.points, {}, &HistoryPoint::runs).runs > 1;
  for (size_t i = first; i < series.points.size(); ++i) {
    const HistoryPoint& point = series.points[i];
    const Metric value = in_units_for({.value = point.value, .unit = series.unit}, Joules(highest));
    table.add(
        {series.is_by_commit
             ? printable(short_commit(point.commit)) + (point.is_dirty ? "-dirty" : "")
             : "",
         printable(point.path.empty() ? point.run : point.path.substr(point.path.rfind('/') + 1)),
         local_date(point.unix_start), has_repeats ? std::to_string(point.runs) : "", &value,
         is_page ? "" : gauge(point.value, lowest, highest), remarks[i]});
  }
  return table;
}

Table series_table(const RunHistory& history) {
  using Kind = Table::Kind;
  Table table({{"Host", Kind::text},
               {"Benchmark", Kind::text},
               {"Metric", Kind::text},
               {"Points", Kind::number, 3},
               {"First", Kind::number, 4},
               {"Last", Kind::number, 5},
               {"Noise", Kind::number, 2},
               {"", Kind::whole_text, 8}});
  for (const HistorySeries& series : history.series) {
    if (series.points.empty()) continue;
    const Trend& trend = series.trend;
    std::vector<std::string> found;
    if (!trend.steps.empty()) found.push_back(counted(trend.steps.size(), "step"));
    if (!trend.drifts.empty()) found.push_back(counted(trend.drifts.size(), "drift"));
    if (!trend.odd.empty()) found.push_back(counted(trend.odd.size(), "odd run"));
    if (found.empty()) found.emplace_back(is_judged(series) ? "steady" : "too few runs");
    table.add({printable(series.host), printable(series.benchmark), printable(series.metric),
               std::to_string(series.points.size()), quantity(series.points[0].value, series.unit),
               quantity(series.points.back().value, series.unit),
               is_judged(series) ? quantity(trend.noise * 100, "%") : "", join(found, ", ")});
  }
  return table;
}

void add_tables(const RunHistory& history, bool shows_all, bool is_page, Document& document) {
  const bool is_one = history.series.size() == 1;
  if (!is_one) document.add(series_table(history));
  if (!is_one && !shows_all) return;
  for (const HistorySeries& series : history.series) {
    if (series.points.empty()) continue;
    const size_t count = series.points.size();
    const size_t first = shows_all ? 0 : count - std::min(count, kMostPointRows);
    if (is_page || !is_one) document.add(Heading{"The points of " + name_of(series), is_page});
    document.add(point_table(series, first, is_page));
    if (first > 0)
      document.add(Paragraph{Tone::faint, "note",
                             strf("These are the last {} of {}. history --all lists them all.",
                                  count - first, count)});
  }
}

/// Those in which something changed come first.
void add_plots(const RunHistory& history, Document& page) {
  auto all = transformed(history.series, [](const HistorySeries& series) { return &series; });
  std::erase_if(all, [](const HistorySeries* series) { return series->points.size() < 2; });
  std::ranges::stable_sort(all, {}, [](const HistorySeries* series) {
    return series->trend.steps.empty() && series->trend.drifts.empty();
  });
  for (size_t i = 0; i < std::min(all.size(), kMostTrendPlots); ++i) page.add(plot_of(*all[i]));
  if (all.size() <= kMostTrendPlots) return;
  page.add(Paragraph{
      Tone::faint, "note",
      strf("{} of {} series are drawn, beginning with those that changed. --where chooses others.",
           kMostTrendPlots, all.size())});
  page.charts_left_out += all.size() - kMostTrendPlots;
}

}  // namespace

std::string name_of(const HistorySeries& series) {
  return strf("{}{}{}", series.metric, series.benchmark.empty() ? "" : " of " + series.benchmark,
              series.host.empty() ? "" : " on " + series.host);
}

void add_trends(const RunHistory& history, Document& page) {
  page.add(verdict_of(history));
  page.add_warnings(history.warnings);
  add_findings(history, false, page);
  add_plots(history, page);
}

Document document_of(const RunHistory& history, const std::string& title, bool shows_all,
                     bool is_page) {
  Document document{"History of " + title};
  if (is_page) add_trends(history, document);
  if (is_page) document.add_notes(history.notes);
  add_tables(history, shows_all, is_page, document);
  if (is_page) return document;
  add_findings(history, shows_all, document);
  document.add_warnings(history.warnings);
  document.add_notes(history.notes);
  document.add(verdict_of(history));
  return document;
}

}  // namespace wattmark
