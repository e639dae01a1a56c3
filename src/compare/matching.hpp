// Which runs of each side are of the same benchmark.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/comparison.hpp"

namespace wattmark {

/// The runs of one name on one side. Their trials are pooled.
using Group = std::vector<const Summary*>;

struct Pairing {
  std::string name;
  std::vector<Group> groups;  ///< By side. Empty where the side lacks it.

  bool is_on_all_sides() const;
  /// The metrics that it is judged by: the benchmark's own, or else wall_time.
  std::vector<std::string> headline() const;
};

/// By name, and failing that by the kind of benchmark where that is clear. Sides of one name each
/// always pair up. Skipped runs are left out.
std::vector<Pairing> pair_up(const std::vector<Side>& sides);

/// Whether the run's figures are those of trials that finished their work.
bool has_sound_trials(const Summary& run);

/// Whether plain commands that differ share the group, which only their names tie together.
bool mixes_commands(const Group& group);

using MetricOf = std::function<std::optional<Metric>(const Summary&)>;

/// The trials of all the group's sound runs. It is partial if one of those lacks the metric.
std::optional<Metric> pooled(const Group& group, const MetricOf& metric_of);
std::optional<Metric> pooled(const Group& group, std::string_view name);

/// With at least one entry in `values`.
std::optional<Metric> trials_of(const Summary& run, std::string_view name);
inline std::optional<Metric> trials_of(const Summary& run, const MetricKind& kind) {
  return trials_of(run, kind.name);
}

/// The sides' own warnings and those of their runs that bear on trust, each code once for a side.
Diagnostics warnings_of(const std::vector<Side>& sides, bool with_noise = false);

/// A note if any run's energy is nothing but an estimate.
Diagnostics notes_on_energy(const std::vector<Side>& sides);

}  // namespace wattmark
