#include "analysis/metrics.hpp"
#include "meters/statistics.hpp"
#include "model/strf.hpp"

namespace wattmark {
namespace {

/// Five of the ticks that CPU time is counted in.
constexpr double kShortestPhase = 0.05;

/// `scope` has the energy and the time of the rule's phase.
void add_efficiency(const Efficiency& rule, const Results* scope, Results& results) {
  const auto give_up = [&](const char* reason) { results.add_absent(rule.name, reason); };
  const Metric* rate = results[rule.rate];
  if (rate == nullptr) return give_up("there is no rate to go with the power");
  if (scope == nullptr) return give_up("the output did not show when its phase was");
  const Metric* energy = (*scope)[metric::kEnergy];
  const Metric* time = (*scope)[metric::kWallTime];
  if (energy == nullptr || time == nullptr || energy->partial ||
      energy->values.size() != rate->values.size() || time->values.size() != rate->values.size()) {
    return give_up("the energy of its phase is incomplete, or too short to measure");
  }
  Metric metric{.unit = rule.unit,
                .better = rule.is_per_watt ? Better::higher : Better::lower,
                .source = energy->source,
                .covers = energy->covers,
                .role = MetricRole::efficiency};
  for (size_t i = 0; i < rate->values.size(); ++i) {
    if (time->values[i] < kShortestPhase || rate->values[i] <= 0)
      return give_up("its phase is too short to measure");
    if (energy->values[i] <= 0) return give_up("its phase used too little energy to measure");
    const double per_watt = rate->values[i] / (energy->values[i] / time->values[i]);
    metric.values.push_back(rule.is_per_watt ? per_watt : 1 / per_watt);
  }
  metric.value = mean(metric.values);
  metric.interval = confidence_interval(metric.values);
  results.add(rule.name, std::move(metric));
}

/// The time of a trial or of a phase, and the energy of every node in it. Nothing if some node's is
/// not known.
std::optional<Results> with_other_nodes(const RunAccumulator& recorded, const std::string& phase,
                                        const Results* own) {
  const auto others = std::ranges::find(recorded.other_nodes, phase, &OtherNodesMeasured::phase);
  if (own == nullptr || others == recorded.other_nodes.end()) return std::nullopt;
  const Metric* time = (*own)[metric::kWallTime];
  const Metric* energy = (*own)[metric::kEnergy];
  if (time == nullptr || energy == nullptr || energy->values.size() != others->energy.size())
    return std::nullopt;
  Metric all{.unit = "J",
             .better = Better::lower,
             .source = std::max(energy->source, others->source),
             .values = energy->values,
             .partial = energy->partial,
             .covers = counted(others->hosts.size() + 1, "node")};
  for (size_t i = 0; i < all.values.size(); ++i) all.values[i] += others->energy[i];
  all.value = mean(all.values);
  all.interval = confidence_interval(all.values);
  Results results;
  results.add(metric::kWallTime.name, *time);
  results.add(metric::kEnergy.name, all);
  return results;
}

bool spans_nodes(const Plan& plan) {
  const std::string* hosts = find(plan.parameters, "hosts");
  return plan.traits && plan.traits->topology != Topology::node && hosts != nullptr &&
         hosts->find(',') != std::string::npos;
}

void add_efficiencies(const RunAccumulator& recorded, Summary& summary) {
  const Named<std::vector<Scope>> phases = recorded.timeline.phase_scopes();
  for (const Efficiency& rule : recorded.header.plan.efficiencies) {
    const Results* whole = rule.phase.empty() ? &summary.results : nullptr;
    for (const PhaseSummary& phase : summary.phases) {
      if (phase.name == rule.phase) whole = &phase.results;
    }
    if (spans_nodes(recorded.header.plan) && whole != nullptr) {
      if (const std::optional<Results> all = with_other_nodes(recorded, rule.phase, whole)) {
        add_efficiency(rule, &*all, summary.results);
      } else {
        summary.results.add_absent(rule.name, "the energy of the other nodes is not known");
      }
      continue;
    }
    add_efficiency(rule, whole, summary.results);
    const std::vector<Scope>* scopes = find(phases, rule.phase);
    for (size_t i = 0; i < summary.gpus.size() && scopes != nullptr; ++i) {
      if (summary.gpus[i].results[rule.rate] == nullptr) continue;
      if (summary.gpus[i].facts.sensor_gpus > 1) {
        summary.gpus[i].results.add_absent(rule.name, "its power sensor covers another GPU too");
        continue;
      }
      Results own;
      record(own, metric::kWallTime, *scopes, durations_of(*scopes), "");
      record(
          own, metric::kEnergy, *scopes,
          series_over(*scopes, [&](const Scope& s) { return recorded.gpus[i].energy.energy(s); }),
          "", "this GPU");
      add_efficiency(rule, &own, summary.gpus[i].results);
    }
  }
}

void add_resting_power(const RunAccumulator& recorded, Summary& summary) {
  constexpr std::string_view kName = metric::kGpuRestingPower.name;
  constexpr const char* kBusy = "the card was in use, or gave no reading, before the suite began";
  Metric all{.unit = "W", .better = Better::lower};
  for (size_t i = 0; i < summary.gpus.size(); ++i) {
    GpuSummary& gpu = summary.gpus[i];
    if (!recorded.gpus[i].energy.device.inside.empty()) {
      gpu.results.add_absent(kName, "it is in the figure of the GPU that shares its sensor");
    } else if (const double* watts = find(recorded.header.plan.resting_power, gpu.facts.uuid)) {
      gpu.results.add(kName, Metric{.value = *watts, .unit = "W", .better = Better::lower});
      all.value += *watts;
    } else {
      gpu.results.add_absent(kName, kBusy);
      all.partial = true;
    }
  }
  if (all.value > 0) {
    summary.results.add(kName, all);
  } else if (all.partial) {
    summary.results.add_absent(kName, kBusy);
  }
}

}  // namespace

void add_benchmark_metrics(const RunAccumulator& recorded, Summary& summary) {
  const Plan& plan = recorded.header.plan;
  if (!plan.efficiencies.empty()) add_efficiencies(recorded, summary);
  if (const std::optional<Results> all = with_other_nodes(recorded, "", &summary.results)) {
    Metric energy = *(*all)[metric::kEnergy];
    summary.results.add(kAllNodesEnergy, std::move(energy));
  }
  if (!plan.benchmark.empty()) add_resting_power(recorded, summary);
}

}  // namespace wattmark
