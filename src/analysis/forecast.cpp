#include "analysis/forecast.hpp"

#include <cmath>

#include "analysis/footprint.hpp"
#include "meters/statistics.hpp"
#include "model/error.hpp"

namespace wattmark {
namespace {

/// A few entries cannot show a slow drift, such as a card warming up.
constexpr double kLeastRelativeError = 0.02;

Progress operator-(Progress after, Progress before) {
  return {after.time - before.time, after.energy - before.energy};
}

/// The end of each finished entry of the phase, in the last trial that has any.
struct Milestones {
  const Trial* trial = nullptr;
  Seconds first_begin;
  std::vector<Seconds> ends;
  bool has_tail = false;           ///< The job was seen to go on to its proper end.
  bool last_runs_to_exit = false;  ///< No mark ended it, so it includes the job's last steps.
};

Milestones milestones_of(const Timeline& timeline, const Summary& run, const std::string& phase) {
  Milestones best;
  for (const Scope& scope : timeline.trial_scopes()) {
    const Trial& trial = *scope.trial;
    const size_t* cell = find(trial.cells, phase);
    if (cell == nullptr) continue;
    const PhaseRecord& marks = timeline.phase_of(*cell);
    if (marks.has_overlaps) {
      throw Error(
          "the entries of '{}' overlap, as those of parallel workers do. Mark the phase in one "
          "process, "
          "or give each its own RANK",
          phase);
    }
    Milestones found{&trial, marks.entries[0].begin};
    for (const PhaseEntry& entry : marks.entries) {
      if (entry.is_finished()) found.ends.push_back(entry.end);
    }
    found.has_tail = trial.succeeded() && !run.attached_pid && marks.entries.back().is_finished();
    found.last_runs_to_exit = found.has_tail && marks.entries.back().end >= trial.end;
    if (found.ends.size() >= best.ends.size()) best = std::move(found);
  }
  if (best.trial == nullptr) {
    throw Error("the run has no phase '{}'. {}", phase,
                run.phases.empty()
                    ? "Mark each epoch with wattmark mark NAME, or wattmark.phase in Python"
                    : "It has " + some_of(transformed(run.phases, &PhaseSummary::name)));
  }
  if (best.ends.size() < 2) {
    throw Error(
        "the phase '{}' has {} finished, and a forecast needs two or more, since the first is "
        "often slow",
        phase, best.ends.empty() ? "never" : "only once");
  }
  return best;
}

class Forecaster {
 public:
  Forecaster(const RunAccumulator& recorded, const Summary& run, const std::string& phase)
      : run_(run),
        marks_(milestones_of(recorded.timeline, run, phase)),
        origin_(recorded.timeline.trials()[0].begin),
        profile_(profile_of(recorded)) {}

  void fill(Forecast& result) {
    const std::vector<Seconds>& ends = marks_.ends;
    const Progress begin = at(marks_.trial->begin);
    const Progress end = at(marks_.has_tail ? marks_.trial->end : ends.back());
    const Progress known = end - begin;
    for (size_t i = 1; i < ends.size(); ++i) later_.push_back(at(ends[i]) - at(ends[i - 1]));
    // With only one entry to go by, the spread is taken from the nearest thing to a second.
    Progress stand_by = at(ends[0]) - at(marks_.first_begin);
    result.first = stand_by;
    if (marks_.last_runs_to_exit && later_.size() > 1) {
      stand_by = later_.back();
      later_.pop_back();
    }
    spread_from_ = later_;
    if (later_.size() == 1) spread_from_.push_back(stand_by);

    result.seen = static_cast<int>(ends.size());
    result.start_up = at(marks_.first_begin) - begin;
    result.later = {Seconds(mean(transformed(later_, time_in))),
                    Joules(mean(transformed(later_, energy_in)))};
    result.tail = end - at(ends.back());
    const double more = result.count - result.seen;
    result.results.add(metric::kWallTime.name, extended(metric::kWallTime, known, more, time_in));
    add_energy(extended(metric::kEnergy, known, more, energy_in), result);
    if (!marks_.has_tail) {
      result.warnings.push_back(
          {code::kForecastIncomplete,
           strf("The run did not see the job {}, so the forecast leaves out whatever {} the phase.",
                run_.attached_pid ? "start or finish" : "finish",
                run_.attached_pid ? "comes before and after" : "follows")});
    }
  }

 private:
  static double time_in(const Progress& part) { return part.time.value; }
  static double energy_in(const Progress& part) { return part.energy.value; }

  Progress at(Seconds time) const {
    const Seconds since = time - origin_;
    const auto after = std::ranges::lower_bound(profile_, since, {}, &Progress::time);
    if (after == profile_.begin()) return {since};
    const Progress& before = *std::prev(after);
    if (after == profile_.end()) return {since, before.energy};
    const Progress step = *after - before;
    return {since, before.energy + step.energy * ((since - before.time) / step.time)};
  }

  Metric extended(const MetricKind& kind, Progress known, double more,
                  double (*amount_in)(const Progress&)) const {
    const double each = mean(transformed(later_, amount_in));
    const double value = amount_in(known) + more * each;
    // Student's interval for a sum of values to come: their own scatter, and that of the mean.
    const double scatter =
        standard_deviation(transformed(spread_from_, amount_in)) *
        std::sqrt(std::abs(more) + more * more / static_cast<double>(later_.size()));
    const double half =
        std::max(scatter * t_quantile(0.975, static_cast<double>(spread_from_.size() - 1)),
                 value * kLeastRelativeError);
    const double least = more > 0 ? amount_in(known) * (1 - kLeastRelativeError) : 0;
    return {.value = value,
            .unit = std::string(kind.unit),
            .better = kind.better,
            .source = Source::estimated,
            .interval = std::array{std::max(value - half, least), value + half}};
  }

  /// Carbon and cost follow at the run's own rates.
  void add_energy(const Metric& energy, Forecast& result) const {
    const Metric* measured = run_.results[metric::kEnergy];
    const bool has_energy = measured != nullptr && measured->value > 0 && !profile_.empty();
    for (const MetricKind& kind : {metric::kEnergy, metric::kCarbon, metric::kEnergyCost}) {
      const Metric* own = run_.results[kind];
      if (own == nullptr || !has_energy) {
        if (kind.name != metric::kEnergyCost.name)
          result.results.add_absent(kind.name, "the run has no such figure");
        continue;
      }
      const double rate = own->value / measured->value;
      Metric figure = energy;
      figure.unit = own->unit;
      figure.covers = own->covers;
      figure.value *= rate;
      for (double& end : figure.interval.value()) end *= rate;
      figure.partial = own->partial && marks_.trial->ending;
      result.results.add(kind.name, std::move(figure));
    }
  }

  const Summary& run_;
  Milestones marks_;
  Seconds origin_;
  std::vector<Progress> profile_;
  std::vector<Progress> later_;
  std::vector<Progress> spread_from_;
};

}  // namespace

Forecast forecast(const RunAccumulator& recorded, const Summary& run, const std::string& phase,
                  int count) {
  Forecast result{.name = run.name, .phase = phase, .count = count, .carbon = run.carbon};
  Forecaster(recorded, run, phase).fill(result);
  append(result.warnings, run.warnings);
  return result;
}

}  // namespace wattmark
