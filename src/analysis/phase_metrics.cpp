#include "analysis/footprint.hpp"
#include "analysis/metrics.hpp"
#include "meters/statistics.hpp"
#include "model/strf.hpp"

namespace wattmark {
namespace {

class PhaseFigures {
 public:
  PhaseFigures(const Timeline& timeline, const std::vector<Scope>& scopes, PhaseSummary& phase)
      : timeline_(timeline), scopes_(scopes), phase_(phase) {}

  bool has_mixed_units() const {
    return std::ranges::any_of(scopes_, [&](const Scope& scope) {
      const PhaseRecord& marks = marks_of(scope);
      return marks.has_mixed_units || (marks.work && marks.work->unit != first_unit());
    });
  }

  /// The work of each trial, or nothing if none was stated.
  std::optional<StatedWork> work() const {
    if (first_unit().empty() || has_mixed_units()) return std::nullopt;
    const auto amount_of = [&](const Scope& scope) -> std::optional<Figure> {
      const PhaseRecord& marks = marks_of(scope);
      if (!marks.work || !std::ranges::all_of(marks.entries, &PhaseEntry::is_finished))
        return std::nullopt;
      // The phases inside it did some of the work, and keep their own time.
      return Figure{marks.work->amount, Source::measured, marks.has_phases_inside};
    };
    return StatedWork{first_unit(), series_over(scopes_, amount_of)};
  }

  void add_counts() {
    std::vector<double> counts;
    std::vector<double> amounts;
    for (const Scope& scope : scopes_) {
      if (!scope.is_counted) continue;
      counts.push_back(static_cast<double>(marks_of(scope).entries.size()));
      if (const std::optional<Work>& work = marks_of(scope).work) amounts.push_back(work->amount);
    }
    phase_.count = mean(counts);
    if (!amounts.empty() && !has_mixed_units()) phase_.work = {mean(amounts), first_unit()};
  }

  void add_means_of_entries(const Series& energy) {
    Series means(scopes_.size());
    Series spreads(scopes_.size());
    Series energies(scopes_.size());
    for (size_t i = 0; i < scopes_.size(); ++i) {
      const std::vector<double> times = times_of_entries(scopes_[i]);
      if (times.empty()) continue;
      means[i] = {mean(times)};
      if (times.size() > 1) spreads[i] = {standard_deviation(times)};
      if (scopes_[i].duration > Seconds(0))
        energies[i] = scaled({energy[i]}, mean(times) / scopes_[i].duration.value)[0];
    }
    Results& results = phase_.results;
    const auto reason = [&](const char* otherwise) {
      return has_any(means) ? otherwise : "its entries overlap, or none of them finished";
    };
    record(results, metric::kTimePerEntry, scopes_, means, reason("no counted trial finished it"));
    record(results, metric::kTimePerEntrySpread, scopes_, spreads,
           reason("only one entry finished"));
    record(results, metric::kEnergyPerEntry, scopes_, energies,
           reason("there is no energy figure"));
  }

 private:
  const PhaseRecord& marks_of(const Scope& scope) const {
    return timeline_.phase_of(scope.cells[0]);
  }

  std::string first_unit() const {
    for (const Scope& scope : scopes_) {
      if (const std::optional<Work>& work = marks_of(scope).work) return work->unit;
    }
    return "";
  }

  std::vector<double> times_of_entries(const Scope& scope) const {
    const PhaseRecord& marks = marks_of(scope);
    std::vector<double> times;
    for (const PhaseEntry& entry : marks.entries) {
      if (entry.is_finished() && !marks.has_overlaps) times.push_back(entry.duration.value);
    }
    return times;
  }

  const Timeline& timeline_;
  const std::vector<Scope>& scopes_;
  PhaseSummary& phase_;
};

}  // namespace

void add_phases(const RunAccumulator& recorded, const Hardware& hardware, const Profile& time,
                const std::optional<Diagnostic>& node_fault, Summary& summary) {
  for (const auto& [name, scopes] : recorded.timeline.phase_scopes()) {
    PhaseSummary& phase = summary.phases.emplace_back(PhaseSummary{name});
    Results& results = phase.results;
    PhaseFigures figures(recorded.timeline, scopes, phase);
    record_times(recorded, scopes, results);
    const Footprints footprints = record_energy(recorded, time, scopes, results, node_fault);
    record_carbon(recorded.ledger, hardware, scopes, footprints, figures.work(), results);
    record_gpu_metrics(recorded, scopes, results, nullptr);
    figures.add_counts();
    if (phase.count > 1 && name != kNoPhase)
      figures.add_means_of_entries(footprints.sensors.energy);
    if (figures.has_mixed_units()) {
      summary.add({code::kWorkUnitsDiffer,
                   strf("The phase {} states its work in more than one unit, so it has no figures "
                        "per unit.",
                        name),
                   "Use one unit for each phase."});
    }
    // The run has given these reasons once already.
    std::erase_if(results.absent, [&](const auto& absent) {
      return find(summary.results.absent, absent.first) != nullptr;
    });
    results.absent.shrink_to_fit();
    results.metrics.shrink_to_fit();
  }
}

}  // namespace wattmark
