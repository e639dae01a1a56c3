#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/lists.hpp"
#include "model/metric_table.hpp"

namespace wattmark {

/// Where a value came from, strongest first: a total takes the last of its parts' sources.
enum class Source { measured, counter, integrated, reported, estimated };

inline constexpr std::array kSourceNames{"measured", "counter", "integrated", "reported",
                                         "estimated"};

struct Metric {
  double value = 0;  ///< The mean of `values`.
  std::string unit;
  Better better = Better::neither;
  Source source = Source::measured;
  std::vector<double> values;                     ///< One per counted trial.
  std::optional<std::array<double, 2>> interval;  ///< 95% confidence interval of the mean.
  std::optional<double> total;                    ///< Over all trials, warm-up included.
  bool partial = false;
  bool total_partial = false;  ///< An uncounted trial made only the total partial.
  /// Plus or minus, in its unit, from when and how a sensor was read.
  std::optional<double> uncertainty;
  /// Of `energy`: how much of it is from no sensor, from 0 to 1.
  std::optional<double> estimated_share;
  std::string covers;  ///< What a sum includes, or what an estimate assumes.
  MetricRole role = MetricRole::unstated;
  bool is_built_in = false;  ///< If not, it is the workload's or the benchmark's.
};

/// What a trial or a phase gets done.
struct Work {
  double amount = 0;
  std::string unit;
};

/// Every metric is in one of the two lists: with its value, or with the reason why it has none.
struct Results {
  Named<Metric> metrics;
  Named<std::string> absent;

  void add(std::string_view name, Metric figure);
  void add_absent(std::string_view name, std::string_view reason) {
    absent.emplace_back(name, reason);
  }

  /// Null if it is absent, or if the workload has a metric of its own by that name.
  const Metric* operator[](const MetricKind& kind) const;
  /// For a name that a user or a benchmark gave.
  const Metric* operator[](std::string_view name) const { return find(metrics, name); }
  const std::string* why_absent(const MetricKind& kind) const { return find(absent, kind.name); }
  double value_or_zero(const MetricKind& kind) const;
  double total_or_zero(const MetricKind& kind) const;
  /// Of `energy`, or 0. For a baseline of 0.2.0, it is worked out from `cpu_energy`.
  double estimated_share() const;
};

/// Null if the table has no such name.
const MetricKind* built_in_metric(std::string_view name);

/// True for the names that a workload's metrics may not take. Under any other name of ours, the
/// workload's metric takes the place of the built-in one.
bool is_reserved_name(std::string_view name);

/// The name under which a workload's figure is kept: its own, with a prefix if that is reserved.
std::string name_for_reported(const std::string& name);

/// Sets `is_built_in`, and `role` unless one was stated.
void identify(std::string_view name, Metric& figure);

}  // namespace wattmark
