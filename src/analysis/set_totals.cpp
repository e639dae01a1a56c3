#include "analysis/set_totals.hpp"

#include <set>

#include "analysis/repeated_runs.hpp"
#include "analysis/set_assumptions.hpp"
#include "analysis/shared_sensors.hpp"
#include "model/strf.hpp"

namespace wattmark {
namespace {

std::vector<std::vector<const Summary*>> overlapping_groups(
    const std::vector<Summary>& runs, const std::set<const Summary*>& left_out) {
  auto ordered = transformed(runs, [](const Summary& run) { return &run; });
  std::erase_if(ordered, [&](const Summary* run) { return left_out.contains(run); });
  std::ranges::sort(ordered, {}, [](const Summary* run) {
    return std::pair(clock_of(*run), run->boot_start.value);
  });
  std::vector<std::vector<const Summary*>> groups;
  Seconds end;
  for (const Summary* run : ordered) {
    if (groups.empty() || clock_of(*run).empty() || clock_of(*run) != clock_of(*groups.back()[0]) ||
        run->boot_start >= end) {
      groups.emplace_back();
      end = Seconds(0);
    }
    groups.back().push_back(run);
    end = std::max(end, run->boot_start + run->elapsed);
  }
  return groups;
}

bool has_divided_cpu(const Summary& run) {
  return claims_own_share(run) && run.results[metric::kCpuEnergyOwn] != nullptr;
}

/// The joules of a run that other runs claim too.
struct Excess {
  double gpu = 0;
  double cpu = 0;
  double node = 0;
  double share = 0;  ///< Of its `claimed_energy`.
};

Excess excess_of(const Summary& run, const std::vector<Claim>& claims) {
  Excess excess;
  double in_total = 0;
  double claimed = 0;
  for (const Claim& claim : claims) {
    const double counted_twice = claim.energy * (1 - claim.real_share);
    if (claim.kind == DeviceKind::gpu) excess.gpu += counted_twice;
    if (claim.kind == DeviceKind::package) excess.cpu += counted_twice;
    if (claim.kind == DeviceKind::node) excess.node += counted_twice;
    if (!claim.is_in_total) continue;
    in_total += counted_twice;
    claimed += claim.energy;
  }
  // A brief.json of 0.2.0 does not say which sensor is inside which, and so can claim too much.
  if (in_total > 0) excess.share = in_total / std::max(claimed_energy(run), claimed);
  return excess;
}

class Total {
 public:
  explicit Total(const MetricKind& kind) : kind_(kind) {}

  /// Adds `value` as the run's part, if the run has this metric.
  void add(const Summary& run, double value) {
    const Metric* metric = run.results[claimed_kind(run, kind_)];
    if (metric == nullptr) return;
    ++runs_;
    has_own_shares_ = has_own_shares_ || has_divided_cpu(run);
    sum_.unit = metric->unit;
    sum_.value += std::max(value, 0.0);
    if (kind_.name == metric::kEnergy.name)
      estimated_ = estimated_.value_or(0) + estimated_energy(run);
    sum_.source = std::max(sum_.source, metric->source);
    sum_.partial = sum_.partial || metric->partial || metric->total_partial;
  }

  bool is_empty() const { return runs_ == 0; }

  void record(Results& results, size_t expected_runs) {
    if (runs_ == 0) {
      results.add_absent(kind_.name, "no run has it");
      return;
    }
    sum_.total = sum_.value;
    if (estimated_)
      sum_.estimated_share = sum_.value > 0 ? std::min(*estimated_ / sum_.value, 1.0) : 0;
    sum_.partial = sum_.partial || runs_ < expected_runs;
    sum_.covers = strf("{}, each sensor counted once{}", counted(runs_, "run"),
                       has_own_shares_ ? ", with only their own share of the CPUs" : "");
    results.add(kind_.name, sum_);
  }

 private:
  MetricKind kind_;
  size_t runs_ = 0;
  bool has_own_shares_ = false;
  std::optional<double> estimated_;
  Metric sum_{.better = Better::lower};
};

}  // namespace

std::string clock_of(const Summary& run) {
  // With no folder, there are no readings to merge.
  if (run.path.empty()) return "";
  // Imported logs all keep UTC.
  return run.origin && run.origin->has_samples ? "UTC" : run.host.boot_id;
}

bool claims_own_share(const Summary& run) {
  return run.costing.charged_on() == ChargedOn::own && !run.origin;
}

MetricKind claimed_kind(const Summary& run, const MetricKind& kind) {
  return kind.name == metric::kEnergy.name && claims_own_share(run) ? metric::kEnergyOwn : kind;
}

double claimed_energy(const Summary& run) {
  return run.results.total_or_zero(claimed_kind(run));
}

double claimed_cpu_energy(const Summary& run) {
  if (!claims_own_share(run)) return run.results.total_or_zero(metric::kCpuEnergy);
  return std::max(claimed_energy(run) - run.results.total_or_zero(metric::kGpuEnergy), 0.0);
}

double estimated_energy(const Summary& run) {
  if (has_divided_cpu(run)) return claimed_cpu_energy(run);
  return claimed_energy(run) * run.results.estimated_share();
}

bool are_of_one_host(const std::vector<Summary>& runs) {
  return std::ranges::all_of(
      runs, [&](const Summary& run) { return run.host.name == runs[0].host.name; });
}

SetSummary summarise_set(std::vector<Summary> runs, const Replay& replay) {
  Total energy(metric::kEnergy);
  Total gpu_energy(metric::kGpuEnergy);
  Total cpu_energy(metric::kCpuEnergy);
  Total node_energy(metric::kNodeEnergy);
  Total carbon(metric::kCarbon);
  Total embodied(metric::kEmbodiedCarbon);
  Total cost(metric::kEnergyCost);
  bool any_overlap = false;
  std::set<std::string> currencies;
  std::set<Emissions> bases;
  size_t started = 0;
  size_t with_gpus = 0;
  const std::set<const Summary*> repeated = repeated_runs(runs);
  SetSummary set{.counted_shares = std::vector<double>(runs.size()),
                 .charged_shares = std::vector<double>(runs.size())};
  for (const std::vector<const Summary*>& group : overlapping_groups(runs, repeated)) {
    std::vector<std::vector<Claim>> claims(1);
    if (group.size() > 1) claims = settle_claims(group, replay);
    any_overlap = any_overlap || group.size() > 1;
    for (size_t i = 0; i < group.size(); ++i) {
      const Summary* run = group[i];
      const auto total_of = [&](const MetricKind& kind) {
        return run->results.total_or_zero(kind);
      };
      const Excess excess = excess_of(*run, claims[i]);
      const double node = total_of(metric::kNodeEnergy);
      double counted = 1 - excess.share;
      double charged = counted;
      if (run->costing.charged_on() == ChargedOn::node && node > 0)
        charged = 1 - excess.node / node;
      if (const double all = total_of(metric::kEnergy); all > 0)
        counted *= claimed_energy(*run) / all;
      set.counted_shares[run - runs.data()] = counted;
      set.charged_shares[run - runs.data()] = charged;
      gpu_energy.add(*run, total_of(metric::kGpuEnergy) - excess.gpu);
      cpu_energy.add(*run, claimed_cpu_energy(*run) - excess.cpu);
      if (!claims_own_share(*run)) node_energy.add(*run, node - excess.node);
      energy.add(*run, total_of(metric::kEnergy) * counted);
      carbon.add(*run, total_of(metric::kCarbon) * charged);
      embodied.add(*run, total_of(metric::kEmbodiedCarbon));
      if (const std::optional<Price>& price = run->costing.price) {
        cost.add(*run, total_of(metric::kEnergyCost) * charged);
        currencies.insert(price->currency);
      }
      if (run->results[metric::kCarbon] != nullptr) bases.insert(run->carbon.emissions);
      if (run->status != Status::skipped) ++started;
      if (!run->gpus.empty()) ++with_gpus;
    }
  }
  if (!repeated.empty()) {
    set.warnings.push_back(
        Diagnostic(
            code::kRunCopied,
            strf(
                "A run that was copied, or imported again, counts once: {} left out of the totals.",
                repeated.size()))
            .as(Severity::warning));
  }
  if (const std::optional<Diagnostic> overlap = check_for_overlapping_reports(runs, repeated))
    set.warnings.push_back(*overlap);
  set.runs = std::move(runs);
  energy.record(set.totals, started);
  gpu_energy.record(set.totals, with_gpus);
  cpu_energy.record(set.totals, started);
  if (!node_energy.is_empty()) node_energy.record(set.totals, started);
  carbon.record(set.totals, started);
  if (any_overlap) {
    set.totals.add_absent(metric::kEmbodiedCarbon.name, "runs overlap, and may share hardware");
  } else {
    embodied.record(set.totals, started);
  }
  if (currencies.size() == 1) cost.record(set.totals, started);
  if (currencies.size() > 1)
    set.totals.add_absent(metric::kEnergyCost.name, "the currencies differ");
  if (const std::optional<Diagnostic> mixed = check_assumptions(set.runs))
    set.warnings.push_back(*mixed);
  if (bases.contains(Emissions::generation) && bases.contains(Emissions::lifecycle)) {
    set.warnings.push_back(
        {code::kCarbonBasesDiffer,
         "The total adds life-cycle carbon to figures for generation only.",
         "Put the runs on one source with wattmark carbon fill --carbon SOURCE."});
  }
  return set;
}

}  // namespace wattmark
