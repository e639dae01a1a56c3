// A sweep's plan, and the ranking of its settings.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/summary.hpp"

namespace wattmark {

/// One setting: a value for each parameter.
using Combination = Named<std::string>;

/// What a sweep's folder keeps, so that it can be shown again and resumed.
struct SweepPlan {
  std::string id;
  Named<std::vector<std::string>> parameters;
  int repeat = 3;
  int warmup = 0;
  int seed = 0;
  double within = 0.05;
  std::string speed_metric;  ///< Empty for the headline.
  bool is_command = false;
  std::vector<std::string> operands;
  std::vector<std::string> options;  ///< Each as NAME=VALUE.
  std::string directory;             ///< The working directory.
  Diagnostics warnings;              ///< Those that belong to no trial.
};

/// The last parameter varies fastest. Throws if there are too many.
std::vector<Combination> combinations_of(const SweepPlan& plan);

/// "batch=256, precision=bf16"
std::string label_of(const Combination& combination);

struct SweepTrial {
  size_t setting = 0;
  int round = 0;  ///< From 0, among the warm-up rounds or among the others.
  bool is_warmup = false;
};

/// Rounds in which each setting runs once, each in a random order of its own. So a machine that
/// warms up or gets busy favours no setting. More repeats only add rounds at the end.
std::vector<SweepTrial> trial_order(const SweepPlan& plan);

inline constexpr const char* kOutOfMemory = "out of memory";

struct RankedSetting {
  std::string label;
  Combination parameters;
  std::string path;
  std::string failure;  ///< Why it has no figures.
  Status status = Status::ok;
  int trials = 0;
  Results results;  ///< Over all its trials.
  /// The two figures that it is ranked by.
  std::optional<Metric> speed;
  std::optional<Metric> energy;
  double slowness = 1;  ///< Its time over the fastest's.
  bool is_on_front = false;
  bool is_tied = false;              ///< It cannot be told apart from the recommended one.
  std::vector<double> power_limits;  ///< In watts: each that one of its GPUs had in some trial.
  /// These two are for a `LoadCurve`.
  double load = 0;
  std::vector<std::string> missed;  ///< The metrics over their limits, and other warnings' codes.
};

/// What a sweep over a server's load has besides.
struct LoadCurve {
  std::string parameter;          ///< "concurrency" or "rate".
  Named<double> limits;           ///< By metric.
  std::vector<size_t> order;      ///< Positions of the settings, from the lowest load.
  std::optional<size_t> highest;  ///< Of those that met the limits.
};

struct SettingRanking {
  std::vector<RankedSetting> settings;  ///< The fastest first, and those without figures last.
  std::string speed_metric;
  std::string energy_metric;
  double within = 0.05;
  /// Positions in `settings`. They go by the means, whether or not the differences are clear.
  std::optional<size_t> fastest;
  std::optional<size_t> least_energy;
  std::optional<size_t> recommended;
  std::optional<LoadCurve> load;
  bool has_clear_difference = false;  ///< Between any two settings, in time or in energy.
  bool has_intervals = false;
  std::string conclusion;
  Diagnostics warnings;
  Diagnostics notes;
};

struct SweepResult {
  std::string path;
  SweepPlan plan;
  SetSummary set;  ///< Every trial, warm-up included.
  SettingRanking ranking;
};

}  // namespace wattmark
