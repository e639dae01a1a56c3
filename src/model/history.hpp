// How a metric changed over commits or dates.
#pragma once

#include <string>
#include <vector>

#include "model/comparison.hpp"

namespace wattmark {

/// Points that lie about one level, or one slope. Positions count from 0.
struct Stretch {
  size_t first = 0;
  size_t last = 0;
  double from = 0;  ///< The fitted values at its two ends.
  double to = 0;
};

struct SlowDrift : Stretch {
  Interval interval{};  ///< 95%, of `to` over `from`.
};

struct HistoryStep {
  size_t at = 0;  ///< The first point after it.
  /// The places that fit the points about as well.
  size_t earliest = 0;
  size_t latest = 0;
  double before = 0;
  double after = 0;
  Interval interval{};        ///< 95%, of `after` over `before`.
  bool may_be_drift = false;  ///< A slope fits the points nearly as well.
  std::vector<Difference> other_changes;
};

struct OddPoint {
  size_t at = 0;
  double ratio = 1;  ///< To what the other points lead one to expect.
};

struct Trend {
  std::vector<Stretch> stretches;  ///< Empty if there are too few points to judge.
  std::vector<HistoryStep> steps;
  std::vector<SlowDrift> drifts;
  std::vector<OddPoint> odd;
  double noise = 0;         ///< The standard deviation from point to point, as a share.
  double least_change = 0;  ///< A step of this share, half way along, is found nine times in ten.
};

/// One run, or with `--by commit` the median of a commit's runs.
struct HistoryPoint {
  std::string run;  ///< Its name.
  std::string path;
  std::string commit;
  bool is_dirty = false;
  Seconds unix_start;
  double value = 0;
  int runs = 1;
};

struct HistorySeries {
  std::string benchmark;  ///< Empty for plain commands.
  std::string host;       ///< Only with `--by host`.
  std::string metric;
  std::string unit;
  Better better = Better::neither;
  MetricRole role = MetricRole::unstated;
  bool is_by_commit = false;  ///< The commits order it, and not the dates.
  std::vector<HistoryPoint> points;
  Trend trend;
};

struct RunHistory {
  std::vector<HistorySeries> series;
  double threshold = 0;
  bool ends_in_failure = false;  ///< The newest runs of some series failed, and so have no points.
  Diagnostics warnings;
  Diagnostics notes;
};

}  // namespace wattmark
