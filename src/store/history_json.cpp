#include "store/history_json.hpp"

#include <functional>

#include "store/json_io.hpp"

namespace wattmark {
namespace json {

void fields(Out& io, HistoryPoint& x) {
  io("run", x.run);
  io("path", x.path, kSparse);
  io("commit", x.commit, kSparse);
  io("dirty", x.is_dirty, kSparse);
  if (x.unix_start > Seconds(0)) io("unix_start", x.unix_start);
  io("value", x.value);
  if (x.runs > 1) io("runs", x.runs);
}

void add_identity(Out& io, const HistorySeries& series) {
  io("metric", series.metric);
  io("benchmark", series.benchmark, kSparse);
  io("host", series.host, kSparse);
  io("unit", series.unit);
  io("better", series.better);
}

void fields(Out& io, HistorySeries& x) {
  add_identity(io, x);
  io("judged", !x.trend.stretches.empty());
  if (!x.trend.stretches.empty()) {
    io("noise", x.trend.noise);
    io("least_change", x.trend.least_change);
  }
  io("points", x.points);
}

using Object = std::function<void(Out&)>;

void add_finding(Out& io, const HistorySeries& series, const HistoryStep& step) {
  io.add_fields(series.points[step.at]);
  io("ratio", step.after / step.before);
  io("interval", step.interval);
  io("before", step.before);
  io("after", step.after);
  io("previous", series.points[step.at - 1]);
  io("earliest", series.points[step.earliest]);
  io("latest", series.points[step.latest]);
  io("may_be_drift", step.may_be_drift, kSparse);
  Named<std::vector<std::string>> differences;
  for (const Difference& each : step.other_changes) assign(differences, each.name, each.values);
  io("differences", differences);
}

void add_finding(Out& io, const HistorySeries& series, const SlowDrift& drift) {
  io("ratio", drift.to / drift.from);
  io("interval", drift.interval);
  io("before", drift.from);
  io("after", drift.to);
  io("first", series.points[drift.first]);
  io("last", series.points[drift.last]);
}

void add_finding(Out& io, const HistorySeries& series, const OddPoint& odd) {
  io.add_fields(series.points[odd.at]);
  io("ratio", odd.ratio);
}

/// Those of every series, in one list.
std::vector<Object> findings_of(const RunHistory& history, auto Trend::*kind) {
  std::vector<Object> all;
  for (const HistorySeries& series : history.series) {
    for (const auto& finding : series.trend.*kind) {
      all.emplace_back([&](Out& io) {
        add_identity(io, series);
        add_finding(io, series, finding);
      });
    }
  }
  return all;
}

}  // namespace json

std::string to_json(const RunHistory& history) {
  const auto document = [&](json::Out& out) {
    out("format", kFormat);
    out("threshold", history.threshold);
    out("changes", json::findings_of(history, &Trend::steps));
    out("drifts", json::findings_of(history, &Trend::drifts));
    out("odd_runs", json::findings_of(history, &Trend::odd));
    out("series", history.series);
    out("warnings", history.warnings);
    out("notes", history.notes);
  };
  return json::to_text(document, 4);
}

std::string to_json(const Statement& statement, const std::string& text) {
  const auto document = [&](json::Out& out) {
    out("format", kFormat);
    bool is_partial = false;
    for (const MetricKind& kind : {metric::kEnergy, metric::kCarbon}) {
      const Metric* total = statement.totals[kind];
      if (total != nullptr) out(kind.name, total->value);
      is_partial = is_partial || (total != nullptr && total->partial);
    }
    out("partial", is_partial);
    out("gpu_hours", statement.gpu_hours);
    out("gpu_hours_by_model", statement.gpu_hours_by_model);
    out("runs", statement.runs);
    out("failed_runs", statement.failed_runs);
    out("failed_share", statement.failed_share);
    out("interrupted_share", statement.interrupted_share);
    out("measured_share", statement.measured_share);
    out("estimated_share", statement.estimated_share);
    out("reported_share", statement.reported_share);
    out("assumptions", statement.assumptions);
    out("text", text);
    out("warnings", statement.warnings);
  };
  return json::to_text(document, 2);
}

}  // namespace wattmark
