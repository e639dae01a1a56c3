#include "sets/statement.hpp"

#include <map>
#include <set>

#include "analysis/set_totals.hpp"
#include "model/error.hpp"
#include "present/quantities.hpp"
#include "sets/groups.hpp"

namespace wattmark {
namespace {

constexpr size_t kMostInSentence = 8;

/// "a", "a and b", "a, b and c".
std::string in_a_sentence(std::vector<std::string> items, std::string_view separator = ", ") {
  if (items.size() > kMostInSentence) {
    const size_t more = items.size() - kMostInSentence + 1;
    items.resize(kMostInSentence - 1);
    items.push_back(strf("{} others", more));
  }
  if (items.size() < 2) return join(items, "");
  const std::string last = items.back();
  items.pop_back();
  return strf("{}{} and {}", join(items, separator), separator == ", " ? "" : ";", last);
}

std::string kilowatt_hours(double joules) {
  return quantity(joules / kKilowattHour.value, "kWh");
}

bool is_reported(const Summary& run) {
  return run.origin && !run.origin->has_samples;
}

std::string grid_in_words(const Summary& run) {
  const CarbonSource& grid = run.carbon;
  if (grid.source.empty()) {
    return strf("the figure that {} gave{}", run.origin ? run.origin->kind : "the file",
                grid.place.empty() ? "" : " for " + grid.place);
  }
  const std::string counts = kEmissionsInWords.at(static_cast<size_t>(grid.emissions));
  const std::string remark = counts.empty() ? "" : strf(" ({})", counts);
  if (grid.is_default) return "Ember's yearly average for the world" + remark;
  if (grid.is_average) return strf("Ember's yearly average for {}{}", grid.place, remark);
  if (grid.varies) return strf("the figures for {} at the time of each run{}", grid.place, remark);
  return "a figure that we chose";
}

struct Charged {
  double energy = 0;
  double with_overhead = 0;
  double carbon = 0;
};

class StatementBuilder {
 public:
  explicit StatementBuilder(const SetSummary& set)
      : set_(set), statement_{.totals = set.totals, .warnings = set.warnings} {
    const Metric* energy = set.totals[metric::kEnergy];
    if (energy == nullptr) throw Error("none of these runs has a figure for its energy");
    energy_ = *energy;
    for (size_t i = 0; i < set.runs.size(); ++i) {
      if (set.counts(i) && set.runs[i].status != Status::skipped) add_run(i);
    }
  }

  Statement build() && {
    statement_.runs = static_cast<int>(runs_.size());
    const GpuHours hours = gpu_hours_of(set_);
    statement_.gpu_hours = hours.total;
    statement_.gpu_hours_by_model = hours.by_model;
    statement_.tools = {tools_.begin(), tools_.end()};
    statement_.places = {places_.begin(), places_.end()};
    if (training_types_.size() == 1) statement_.training_type = *training_types_.begin();
    statement_.findings = {totals(), gpu_hours(), failures(), methods(), gaps()};
    statement_.assumptions = {grids(), overhead(), coverage(), own_shares(), whole_nodes()};
    for (std::vector<std::string>* sentences : {&statement_.findings, &statement_.assumptions})
      std::erase(*sentences, "");
    add_warnings();
    return std::move(statement_);
  }

 private:
  double share(double energy) const { return energy_.value > 0 ? energy / energy_.value : 0; }
  /// Sums of shares may pass 1 by a rounding error.
  static std::string percent(double part) { return share_in_words(part > 1 - 1e-9 ? 1 : part); }

  void add_run(size_t i) {
    const Summary& run = set_.runs[i];
    runs_.push_back(&run);
    const double energy = counted_total(set_, i, metric::kEnergy);
    if (is_failure(run.status)) {
      ++statement_.failed_runs;
      statement_.failed_share += share(energy);
    } else if (run.status == Status::interrupted) {
      ++statement_.interrupted_runs;
      statement_.interrupted_share += share(energy);
    }
    if (const Diagnostic* damage = find(run.warnings, code::kPartUnreadable);
        damage != nullptr && run.origin) {
      if (damaged_files_.insert(run.origin->file).second)
        statement_.warnings.emplace_back(*damage).fact.insert(0, run.origin->file + ": ");
      for (auto& each : statement_.totals.metrics) each.second.partial = true;
    }
    const std::string* type = find(run.provenance.tags, "training_type");
    training_types_.insert(type != nullptr ? *type : "");
    const Metric* own = run.results[claimed_kind(run)];
    if (own == nullptr || own->partial || own->total_partial) ++incomplete_;
    if (own == nullptr) return;
    if (is_reported(run)) {
      statement_.reported_share += share(energy);
      reporters_.insert(run.origin->kind);
      tools_.insert(run.origin->kind);
    } else {
      // An estimate is of the run's own processes, so none of it is counted twice.
      const double estimated = std::min(estimated_energy(run), energy);
      statement_.estimated_share += share(estimated);
      statement_.measured_share += share(energy - estimated);
      tools_.insert("wattmark");
    }
    const Metric* carbon = run.results[metric::kCarbon];
    if (carbon == nullptr || carbon->partial || carbon->total_partial) ++without_carbon_;
    if (carbon == nullptr) return;
    Charged& grid = grids_[grid_in_words(run)];
    grid.energy += energy;
    double charged = energy;
    if (run.costing.charged_on() == ChargedOn::node) {
      charged = counted_total(set_, i, metric::kNodeEnergy);
      on_nodes_ += charged;
      ++charged_on_nodes_;
    }
    if (claims_own_share(run) && run.results[metric::kCpuEnergyOwn] != nullptr) ++with_own_share_;
    grid.with_overhead += charged * run.carbon.pue;
    beyond_energy_ += charged * run.carbon.pue - energy;
    grid.carbon += counted_total(set_, i, metric::kCarbon);
    overheads_[run.carbon.pue] += energy;
    if (run.carbon.is_default) ++with_world_average_;
    if (!run.carbon.is_default && !run.carbon.place.empty()) places_.insert(run.carbon.place);
  }

  std::string dates() const {
    std::set<std::string> days;
    for (const Summary* run : runs_) {
      if (run->unix_start > Seconds(0)) days.insert(local_date(run->unix_start, "%Y-%m-%d"));
    }
    if (days.empty()) return "";
    const auto undated = std::ranges::count_if(
        runs_, [](const Summary* run) { return run->unix_start <= Seconds(0); });
    const std::string period = days.size() == 1
                                   ? "on " + *days.begin()
                                   : strf("from {} to {}", *days.begin(), *days.rbegin());
    return undated > 0 ? strf(" ({} undated, and the rest {})", undated, period) : ' ' + period;
  }

  std::string totals() const {
    const auto at_least = [&](const Metric& figure) {
      return figure.partial || !damaged_files_.empty() ? "at least " : "";
    };
    std::vector<std::string> parts{
        strf("used {}{} of electricity", at_least(energy_), kilowatt_hours(energy_.value))};
    if (const Metric* carbon = set_.totals[metric::kCarbon])
      parts.push_back(
          strf("caused {}{} CO2e of emissions", at_least(*carbon), quantity(carbon->value, "g")));
    return strf("This work's {}{} {}.", counted(runs_.size(), "run"), dates(),
                in_a_sentence(parts));
  }

  std::string gpu_hours() const {
    const Named<double>& models = statement_.gpu_hours_by_model;
    if (models.empty()) return "";
    const std::string all = strf("That took {} GPU-hours", figures(statement_.gpu_hours));
    if (models.size() == 1) return strf("{} on {}.", all, models[0].first);
    return strf("{}: {}.", all, in_a_sentence(transformed(models, [](const auto& each) {
                  return strf("{} on {}", figures(each.second), each.first);
                })));
  }

  std::string failures() const {
    std::vector<std::string> parts;
    for (const auto& [count, part, what] :
         {std::tuple(statement_.failed_runs, statement_.failed_share, "failed"),
          {statement_.interrupted_runs, statement_.interrupted_share, "did not finish"}}) {
      if (count > 0)
        parts.push_back(strf("{} went on {} that {}", percent(part), counted(count, "run"), what));
    }
    // Another tool may not say how a run ended.
    if (parts.empty())
      return reporters_.empty() ? "No run failed." : "No run is known to have failed.";
    return strf("Of the energy, {}.", in_a_sentence(parts));
  }

  std::string methods() const {
    std::vector<std::string> parts;
    const Named<double> ways{
        {"measured by the hardware's own sensors", statement_.measured_share},
        {"estimated from CPU time", statement_.estimated_share},
        {"reported by " + in_a_sentence({reporters_.begin(), reporters_.end()}),
         statement_.reported_share}};
    for (const auto& [how, part] : ways) {
      if (part > 1e-12) parts.push_back(strf("{} was {}", percent(part), how));
    }
    if (parts.empty()) return "";
    return strf("The energy was added up by wattmark {}{}: {}.", program_version(),
                reporters_.empty() ? ", which counts each sensor once" : "", in_a_sentence(parts));
  }

  std::string gaps() const {
    std::vector<std::string> parts;
    if (incomplete_ > 0) parts.push_back(strf("the energy of {}", counted(incomplete_, "run")));
    if (without_carbon_ > 0)
      parts.push_back(strf("the emissions of {}", counted(without_carbon_, "run")));
    const auto unreadable = std::ranges::count_if(
        set_.warnings, [](const Diagnostic& each) { return each.is(code::kRunUnreadable); });
    if (unreadable > 0)
      parts.push_back(strf("{} that cannot be read", counted(unreadable, "further run")));
    if (!damaged_files_.empty()) parts.push_back(counted(damaged_files_.size(), "imported file"));
    return parts.empty() ? "" : strf("The record is incomplete for {}.", in_a_sentence(parts));
  }

  std::string grids() const {
    if (grids_.empty()) return "";
    Named<Charged> grids(grids_.begin(), grids_.end());
    std::ranges::stable_sort(grids, std::greater(),
                             [](const auto& each) { return each.second.energy; });
    const auto parts = transformed(grids, [&](const auto& each) {
      const Charged& charged = each.second;
      std::string text = each.first;
      if (charged.with_overhead > 0)
        text = strf("{} g CO2e/kWh, {}",
                    figures(charged.carbon / charged.with_overhead * kKilowattHour.value), text);
      return grids.size() > 1
                 ? strf("{}, for {} of the energy", text, percent(share(charged.energy)))
                 : text;
    });
    return strf("The carbon intensity is {}.", in_a_sentence(parts, "; "));
  }

  std::string overhead() const {
    if (overheads_.empty() || (overheads_.size() == 1 && overheads_.contains(1)))
      return "Cooling and other overheads of the data centre are not included (PUE 1).";
    std::vector<std::string> parts;
    parts.reserve(overheads_.size());
    for (const auto& [pue, energy] : overheads_) {
      parts.push_back(overheads_.size() == 1
                          ? strf("{:g}", pue)
                          : strf("{:g} for {} of the energy", pue, percent(share(energy))));
    }
    return strf(
        "The emissions include the data centre's overheads, at a PUE of {}; with those, the "
        "electricity would be {}.",
        in_a_sentence(parts), kilowatt_hours(energy_.value + beyond_energy_));
  }

  std::string coverage() const {
    std::vector<std::string> parts;
    if (set_.totals[metric::kGpuEnergy] != nullptr) parts.emplace_back("GPUs");
    if (set_.totals[metric::kCpuEnergy] != nullptr) parts.emplace_back("CPUs");
    const auto with_memory = static_cast<size_t>(std::ranges::count_if(
        runs_, [](const Summary* run) { return run->results[metric::kDramEnergy] != nullptr; }));
    if (with_memory > 0)
      parts.emplace_back(with_memory == runs_.size() ? "main memory" : "in part main memory");
    const Metric* embodied = set_.totals[metric::kEmbodiedCarbon];
    return strf(
        "The figures {}leave out {}fans, disks, networks, power supplies, the time between runs, "
        "and "
        "the making of the hardware{}.",
        parts.empty() ? "" : strf("cover {}, and ", in_a_sentence(parts)),
        with_memory == 0 ? "main memory, " : "",
        embodied != nullptr
            ? strf(", of which this work's share is estimated {} {} CO2e",
                   embodied->partial ? "to be at least" : "at", quantity(embodied->value, "g"))
            : "");
  }

  std::string own_shares() const {
    if (with_own_share_ == 0) return "";
    return strf(
        "For {}, the CPUs count only with the job's own share, which goes by its CPU time and the "
        "CPUs that it held.",
        with_own_share_ == runs_.size() ? "every run" : counted(with_own_share_, "run"));
  }

  std::string whole_nodes() const {
    if (charged_on_nodes_ == 0) return "";
    return strf(
        "The emissions{} are an exception: they are those of the {} that the machines' own meters "
        "measured.",
        charged_on_nodes_ == runs_.size() ? "" : " of " + counted(charged_on_nodes_, "run"),
        kilowatt_hours(on_nodes_));
  }

  void add_warnings() {
    // The paragraph says all that these do.
    std::erase_if(statement_.warnings,
                  [](const Diagnostic& each) { return each.is(code::kAssumptionsDiffer); });
    if (with_world_average_ > 0) {
      statement_.warnings.push_back(
          Diagnostic(code::kCarbonWorldAverage,
                     strf("The world's average intensity stands in for the real grid's in {}, and "
                          "can be ten times off.",
                          counted(with_world_average_, "run")),
                     "wattmark carbon fill PATH --carbon SOURCE corrects that.")
              .as(Severity::warning));
    }
    const auto running = std::ranges::count(runs_, Status::running, &Summary::status);
    if (running > 0) {
      statement_.warnings.emplace_back(
          code::kUnfinished,
          strf("The figures will grow, with {} still going.", counted(running, "run")));
    }
  }

  const SetSummary& set_;
  Statement statement_;
  Metric energy_;
  std::vector<const Summary*> runs_;
  std::set<std::string> tools_;
  std::set<std::string> reporters_;
  std::set<std::string> places_;
  std::set<std::string> damaged_files_;
  std::set<std::string> training_types_;
  std::map<std::string, Charged> grids_;  ///< By their descriptions.
  std::map<double, double> overheads_;    ///< The energy at each PUE.
  size_t incomplete_ = 0;
  size_t without_carbon_ = 0;
  size_t with_world_average_ = 0;
  size_t with_own_share_ = 0;
  size_t charged_on_nodes_ = 0;
  double on_nodes_ = 0;
  double beyond_energy_ = 0;  ///< Joules that the carbon is of, and `energy` leaves out.
};

}  // namespace

Statement statement_of(const SetSummary& set) {
  return StatementBuilder(set).build();
}

}  // namespace wattmark
