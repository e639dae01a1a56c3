// Which runs of each side are of the same benchmark.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/comparison.hpp"

namespace wattmark {

/// The runs of one name on one side.
using Group = std::vector<const Summary*>;

struct Pairing {
  std::string name;
  std::vector<Group> groups;  ///< By side. Empty where the side lacks it.
  size_t copies = 0;          ///< Runs that are left out, since their side has them already.

  bool is_on_all_sides() const;
  /// The metrics that it is judged by: the benchmark's own, or else wall_time.
  std::vector<std::string> headline() const;
};

/// Matches runs by name, or else by the kind of benchmark where that is unambiguous. If each side
/// has runs of only one name, they are compared even if the names differ. Skipped runs are left
/// out, and a copy of a run counts once.
std::vector<Pairing> pair_up(const std::vector<Side>& sides);

/// Whether the run's figures are those of trials that finished their work.
bool has_valid_trials(const Summary& run);

/// Whether the group holds different commands that merely have the same name.
bool mixes_commands(const Group& group);

using MetricOf = std::function<std::optional<Metric>(const Summary&)>;

/// One metric's values in all of a group's valid runs.
struct Trials {
  struct Run {
    const Summary* summary;
    size_t count;  ///< How many of the values are its own.
  };

  Metric metric;  ///< It is partial if one of the runs lacks it.
  std::vector<Run> runs;
};

std::optional<Trials> pooled(const Group& group, const MetricOf& metric_of);
std::optional<Trials> pooled(const Group& group, std::string_view name);

/// With at least one entry in `values`.
std::optional<Metric> trials_of(const Summary& run, std::string_view name);
inline std::optional<Metric> trials_of(const Summary& run, const MetricKind& kind) {
  return trials_of(run, kind.name);
}

/// The warnings of the sides and of their runs. Each code is given once for a side, or if there are
/// many sides once in all.
Diagnostics warnings_of(const std::vector<Side>& sides, bool with_noise = false);

/// Notes on copies that were left out, and on what an interval from a single run leaves out.
Diagnostics notes_on_runs(const std::vector<Pairing>& pairings);

/// A note on how much of each side's energy is an estimate, if any is.
Diagnostics notes_on_energy(const std::vector<Side>& sides);

}  // namespace wattmark
