// Which trial and phase each moment of a run belongs to.
//
// Meters add what they measure to cells, one for each phase of each trial. Memory therefore grows
// with the number of trials and marks, and not with time.
#pragma once

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/journal_sink.hpp"

namespace wattmark {

inline constexpr std::string_view kBeforeFirstPhase = "(start)";
/// The name of the time in which a mark has ended one phase and none has begun another.
inline constexpr std::string_view kNoPhase = "(no phase)";

/// One time that a phase was entered, such as one epoch.
struct PhaseEntry {
  Seconds begin;
  Seconds end{std::numeric_limits<double>::infinity()};
  Seconds duration;  ///< Without the phases inside it.
  bool is_cut_short = false;

  bool is_finished() const { return !is_cut_short && end.value < HUGE_VAL; }
};

/// What the marks have said of one phase in one trial.
struct PhaseRecord {
  std::vector<PhaseEntry> entries;
  std::optional<Work> work;
  bool has_mixed_units = false;
  bool has_phases_inside = false;
  bool has_overlaps = false;  ///< It was entered again before it had been left, as by threads.
  size_t stretches = 0;
  Seconds duration;  ///< Of the stretches that have ended.
};

struct Trial {
  bool warmup = false;
  Seconds begin;
  Seconds end{std::numeric_limits<double>::infinity()};
  std::optional<TrialEnded> ending;  ///< Nothing while it runs, or if its wattmark was killed.
  std::vector<Reported> reported;
  /// By phase, and numbered in a row. The time before the first mark has an empty name.
  Named<size_t> cells;
  size_t last_cell = 0;

  bool was_abandoned() const { return ending && ending->status == Status::skipped; }
  bool succeeded() const { return ending && ending->status == Status::ok; }
};

/// One trial, or one phase of one trial: the thing that a metric has one value for.
struct Scope {
  const Trial* trial = nullptr;
  std::vector<size_t> cells;
  Seconds duration;
  bool is_whole_trial = false;
  bool is_counted = false;  ///< Its value is included in the mean.

  size_t stretches = 1;  ///< The separate pieces of time that it is made of.

  Seconds mean_stretch() const { return duration / static_cast<double>(stretches); }
  bool is_unfinished() const { return !trial->ending; }
};

/// A trial's start, a mark that changes the phase, or the end: where one cell gives way to another.
struct Edge {
  Seconds time;
  std::optional<size_t> before;
  std::optional<size_t> after;

  bool is_outer() const { return !before || !after; }
};

/// A sum over a cell's edges. Those inside a trial count for its phases, and not for the whole.
template <class Value>
struct EdgeSum {
  Value outer{};
  Value inner{};

  void add(const Edge& edge, Value value) { (edge.is_outer() ? outer : inner) += value; }
  Value over(const Scope& scope) const { return scope.is_whole_trial ? outer : outer + inner; }
  EdgeSum& operator+=(const EdgeSum& other) {
    outer += other.outer;
    inner += other.inner;
    return *this;
  }
};

class Timeline {
 public:
  void begin_trial(Seconds time, bool warmup);
  void mark(Seconds time, const Marked& marked);
  void add_work(const WorkStated& stated);
  void cut_short(const std::string& phase);
  void cut_short_open_phases();
  void end_trial(Seconds time, const TrialEnded& ending);
  void report(const Reported& reported);

  /// Records that the run lasted at least this long, which is where an unfinished trial stops.
  void reach(Seconds time) { horizon_ = std::max(horizon_, time); }
  Seconds horizon() const { return horizon_; }

  const std::vector<Trial>& trials() const { return trials_; }
  const std::vector<Edge>& edges() const { return edges_; }
  const PhaseRecord& phase_of(size_t cell) const { return phases_.at(cell); }
  /// Null if the latest trial has no such phase.
  const size_t* latest_cell_of(const std::string& phase) const;

  /// The trial that holds all of this stretch, give or take `slack` at each end.
  const Trial* trial_holding(Seconds from, Seconds to, Seconds slack) const;

  /// Calls visit(cell, begin, end) for each part of the stretch that is inside a trial.
  template <class Visit>
  void split(Seconds from, Seconds to, Visit visit) const {
    auto segment = std::ranges::partition_point(
        segments_, [&](const Segment& each) { return each.end <= from; });
    for (; segment != segments_.end() && segment->begin < to; ++segment) {
      const Seconds begin = std::max(from, segment->begin);
      const Seconds end = std::min(to, segment->end);
      if (end > begin) visit(segment->cell, begin, end);
    }
  }

  /// One scope per trial. The trials that succeeded count, or if none did, the others.
  std::vector<Scope> trial_scopes() const;

  /// For each phase, one scope per trial that has it.
  Named<std::vector<Scope>> phase_scopes() const;

 private:
  struct Segment {
    Seconds begin;
    Seconds end;
    size_t cell;
  };

  bool is_open() const { return !trials_.empty() && !trials_.back().ending; }
  void open_segment(Seconds time, const std::string& phase, bool continues = false);
  Seconds close_segment(Seconds time);
  Seconds duration_of(size_t cell) const;

  std::vector<Trial> trials_;
  std::unordered_map<std::string, size_t> latest_cells_;  ///< Those of the latest trial.
  std::vector<Segment> segments_;
  std::vector<size_t> open_cells_;  ///< That of the latest segment, and those that it is inside.
  std::vector<Edge> edges_;
  std::deque<PhaseRecord> phases_;  ///< By cell.
  Seconds horizon_;
};

/// A meter's running sums, by cell.
template <class Sums>
class Cells {
 public:
  Sums& operator[](size_t cell) {
    if (!by_trial_.empty()) by_trial_ = {};
    if (cell >= cells_.size()) cells_.resize(cell + 1);
    return cells_[cell];
  }

  Sums over(const Scope& scope) const {
    Sums sums{};
    for (const size_t cell : scope.cells) {
      if (cell < cells_.size()) sums += cells_[cell];
    }
    return sums;
  }

  /// Each of a trial's phases may ask for this, so it is added up only once.
  Sums over_all_of(const Trial& trial) const {
    constexpr size_t kFewPhases = 8;
    if (const auto known = by_trial_.find(trial.cells[0].second); known != by_trial_.end())
      return known->second;
    Sums sums{};
    for (const auto& [phase, cell] : trial.cells) {
      if (cell < cells_.size()) sums += cells_[cell];
    }
    if (trial.cells.size() > kFewPhases) by_trial_[trial.cells[0].second] = sums;
    return sums;
  }

 private:
  std::vector<Sums> cells_;
  mutable std::map<size_t, Sums> by_trial_;  ///< By its first cell.
};

/// How often a device was meant to be read.
struct Cadence {
  Seconds period{1};
  /// Whether there are readings at the very start and end of each trial. A log has none.
  bool has_boundary_readings = true;

  /// If set, a longer period that a slow driver has forced.
  const Seconds* slowed = nullptr;

  Seconds longest_period() const { return slowed != nullptr ? std::max(period, *slowed) : period; }

  /// One missed reading is not a gap, and neither is a second lost to the scheduler.
  bool is_gap(Seconds step) const {
    const Seconds usual = longest_period();
    return step > usual * 2.5 && step > usual + Seconds(1);
  }

  /// Whether readings that cover this much of a scope leave a part of it out.
  bool falls_short(const Scope& scope, Seconds covered) const {
    Seconds slack(0.02);
    if (scope.is_unfinished() || !has_boundary_readings) slack += longest_period() * 1.5;
    if (scope.is_unfinished()) slack += kLongestHeldBack;
    return scope.duration - covered > slack;
  }
};

}  // namespace wattmark
