// The results of `compare` and `gate`.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/summary.hpp"

namespace wattmark {

/// What one path holds: a run, a set, a baseline or another tool's file.
struct Side {
  std::string label;
  std::vector<Summary> runs;
  Diagnostics warnings;
  bool is_set = false;
};

using Interval = std::array<double, 2>;

/// Something other than the result that is not the same on all sides.
struct Difference {
  enum class Kind { gpu, host, parameter, software, method };

  std::string name;
  Kind kind = Kind::software;
  std::vector<std::string> values;      ///< By side; empty where it is not known.
  std::vector<std::string> benchmarks;  ///< The benchmarks in which it differs.
};

/// One side's figure, and its ratio to the first side's.
struct SideResult {
  std::optional<double> value;
  std::vector<double> values;
  bool partial = false;
  std::optional<double> ratio;
  std::optional<Interval> interval;
  std::string words;
};

struct ComparedMetric {
  std::string unit;
  Better better = Better::neither;
  std::vector<SideResult> sides;
  bool is_key = false;  ///< Shown without --all.
};

struct Crashes {
  int crashed = 0;
  int trials = 0;
  std::optional<double> p_value;  ///< Fisher's, against the first side.
  std::string words;
};

/// A host whose headline figure changed, between two sets from the same machines.
struct HostChange {
  std::string host;
  std::string metric;
  size_t side = 1;
  SideResult result;
};

struct ComparedBenchmark {
  std::string name;
  std::vector<std::string> headline;
  std::vector<std::string> words;  ///< By side; empty for the first.
  Named<ComparedMetric> metrics;
  std::vector<Crashes> crashes;
  size_t paired_hosts = 0;
  std::vector<HostChange> hosts;  ///< Worst first.
};

enum class Basis { reference, watt, joule, gpu, unit, peak };

inline constexpr std::array kBasisNames{"reference", "per-watt", "per-joule",
                                        "per-gpu",   "per-unit", "of-peak"};

/// One of three sides or more, by its score or by the only benchmark's headline.
struct RankedSide {
  size_t side = 0;
  std::optional<double> speed;  ///< As a share of the best side's.
  bool is_tied = false;         ///< It cannot be told apart from the best.
};

struct Comparison {
  std::vector<std::string> labels;
  Basis basis = Basis::reference;
  std::vector<ComparedBenchmark> benchmarks;
  std::vector<std::string> scored;  ///< The benchmarks behind the score.
  std::vector<SideResult> score;    ///< By side, if any is a set. Higher is better.
  std::vector<Difference> differences;
  Diagnostics warnings;
  Diagnostics notes;
  std::string refusal;                    ///< Why there are no results.
  std::vector<RankedSide> ranking;        ///< The best first. Empty for two sides.
  std::vector<std::string> distinctions;  ///< By side: the settings that tell it from the others.
};

/// Worst last.
enum class Verdict { pass, inconclusive, incomparable, regression };

inline constexpr std::array kVerdictNames{"pass", "inconclusive", "incomparable", "regression"};

/// One metric of one benchmark, at the gate.
struct Check {
  std::string benchmark;
  std::string metric;
  std::string unit;
  Better better = Better::lower;
  Verdict verdict = Verdict::incomparable;
  std::string reason;
  std::optional<double> base;
  std::optional<double> value;
  std::array<int, 2> trials{};
  std::optional<double> ratio;
  std::optional<Interval> interval;
  std::optional<int> trials_needed;  ///< On each side, in all.
  std::optional<int> runs_needed;    ///< The same, if runs differ so that more trials would not do.
  std::string host;                  ///< If it is about one host of a fleet.
};

struct GateResult {
  Verdict verdict = Verdict::incomparable;
  std::string reason;
  std::vector<std::string> labels;
  double threshold = 0;
  double confidence = 0;  ///< Of each interval, corrected for the number of checks.
  std::optional<int> trials_needed;
  std::optional<int> runs_needed;
  Named<Check> checks;      ///< By the metric's name, or BENCHMARK/METRIC where that is not enough.
  Named<Check> not_judged;  ///< The job's other metrics. Their verdicts mean nothing.
  std::vector<Difference> differences;
  Diagnostics warnings;
  Diagnostics notes;
  std::string order;  ///< Of interleaved trials: 'b' and 'n'.
  std::optional<int> seed;
  std::string path;  ///< Where they are stored.
};

}  // namespace wattmark
