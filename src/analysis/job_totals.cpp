#include "analysis/job_totals.hpp"

#include <cmath>
#include <set>

#include "meters/statistics.hpp"
#include "model/strf.hpp"

namespace wattmark {
namespace {

void add_with_mean(std::string_view name, Metric figure, Results& results) {
  figure.value = mean(figure.values);
  figure.interval = confidence_interval(figure.values);
  results.add(name, std::move(figure));
}

/// Adds the nodes up, trial by trial.
void add_sum(const MetricKind& kind, const SetSummary& set, size_t trials, bool lacks_some,
             Results& results) {
  const Metric* total = set.totals[kind];
  if (total == nullptr) return results.add_absent(kind.name, "no node has it");
  Metric sum = *total;
  sum.values.assign(trials, 0);
  sum.partial = sum.partial || lacks_some;
  sum.covers = counted(set.runs.size(), "node");
  double claimed = 0;
  for (const Summary& run : set.runs) {
    const Metric* own = run.results[kind];
    if (own == nullptr) continue;
    claimed += own->total.value_or(0);
    if (own->uncertainty) sum.uncertainty = sum.uncertainty.value_or(0) + *own->uncertainty;
    if (kind.name == metric::kCpuEnergy.name || kind.name == metric::kNodeEnergy.name)
      sum.covers = own->covers;
    sum.partial = sum.partial || own->values.size() != trials;
    for (size_t i = 0; i < std::min(trials, own->values.size()); ++i)
      sum.values[i] += own->values[i];
  }
  // The set's total counts a sensor once, even if several nodes read it.
  const double real_share = claimed > 0 ? total->value / claimed : 1;
  for (double& value : sum.values) value *= real_share;
  if (sum.uncertainty) *sum.uncertainty *= real_share;
  add_with_mean(kind.name, std::move(sum), results);
}

/// Adds `upper` over `lower`, trial by trial, if both have every trial.
void add_ratio(const MetricKind& kind, const Metric* upper, const Metric* lower, Results& results) {
  if (results[kind.name] != nullptr) return;
  if (upper == nullptr || lower == nullptr || upper->values.size() != lower->values.size() ||
      std::ranges::any_of(lower->values, [](double value) { return !(value > 0); }))
    return results.add_absent(kind.name, "a figure that it needs is missing or zero");
  Metric ratio{.unit = std::string(kind.unit),
               .better = kind.better,
               .source = kind.role == MetricRole::efficiency ? lower->source : upper->source,
               .partial = upper->partial || lower->partial,
               .role = kind.role};
  for (size_t i = 0; i < upper->values.size(); ++i)
    ratio.values.push_back(upper->values[i] / lower->values[i]);
  add_with_mean(kind.name, std::move(ratio), results);
}

void add_figures(const Summary& launcher, const SetSummary& set, bool lacks_some,
                 Results& results) {
  const Metric* time = launcher.results[metric::kWallTime];
  if (time == nullptr) return;
  for (const auto& [name, figure] : launcher.results.metrics) {
    if (!figure.is_built_in || name == metric::kWallTime.name || name == metric::kTimePerUnit.name)
      results.add(name, figure);
  }
  const size_t trials = time->values.size();
  for (const MetricKind& kind : {metric::kEnergy, metric::kGpuEnergy, metric::kCpuEnergy,
                                 metric::kCarbon, metric::kEnergyCost})
    add_sum(kind, set, trials, lacks_some, results);
  if (set.totals[metric::kNodeEnergy] != nullptr)
    add_sum(metric::kNodeEnergy, set, trials, lacks_some, results);
  add_ratio(metric::kGpuPowerMean, results[metric::kGpuEnergy], time, results);
  add_ratio(metric::kPowerMean, results[metric::kEnergy], time, results);
  if (launcher.work) {
    const Metric work{.values = std::vector(trials, launcher.work->amount)};
    add_ratio(metric::kEnergyPerUnit, results[metric::kEnergy], &work, results);
    add_ratio(metric::kCarbonPerUnit, results[metric::kCarbon], &work, results);
  }
  for (const auto& [name, rate] : launcher.results.metrics) {
    if (rate.is_built_in || rate.role != MetricRole::rate) continue;
    add_ratio({name + "_per_watt", rate.unit + "/W", Better::higher, MetricRole::efficiency}, &rate,
              results[metric::kPowerMean], results);
  }
}

/// Each kind once, from the node on which it has the most at stake.
std::vector<Advice> advice_of_nodes(const SetSummary& set) {
  std::vector<Advice> all;
  for (const Summary& run : set.runs) {
    for (Advice advice : run.advice) {
      advice.fact.insert(0, run.host.name + ": ");
      all.push_back(std::move(advice));
    }
  }
  std::ranges::stable_sort(all, std::greater(), &Advice::energy);
  std::set<std::string> seen;
  std::erase_if(all, [&](const Advice& each) { return !seen.insert(each.code).second; });
  return all;
}

}  // namespace

SpanningJob summarise_job(const Summary& launcher, const SetSummary& set, const Roster& roster) {
  std::vector<std::string> nodes = roster.nodes;
  append(nodes, roster.unmeasured);
  const Summary& first = set.runs.empty() ? launcher : set.runs[0];
  SpanningJob job{{.version = launcher.version,
                   .name = launcher.name,
                   .status = launcher.status,
                   .exit_code = launcher.exit_code,
                   .command = launcher.command,
                   .unix_start = launcher.unix_start,
                   .elapsed = launcher.elapsed,
                   .host = first.host,
                   .trials = launcher.trials,
                   .work = launcher.work,
                   .carbon = first.carbon,
                   .costing = first.costing}};
  Summary& whole = job.whole;
  whole.host.name = counted(nodes.size(), "node");
  // The launcher's other warnings are about measuring the machine that it ran on.
  for (const Diagnostic& warning : launcher.warnings) {
    for (const DiagnosticKind& kind :
         {code::kTrialsFailed, code::kTrialsStopped, code::kMetricMissing, code::kMetricNotFinite,
          code::kNoisy, code::kOutputLost, code::kOutputNotSaved, code::kUnfinished}) {
      if (warning.is(kind)) whole.add(warning);
    }
  }
  if (!roster.unmeasured.empty()) {
    whole.add(
        {code::kOtherNodes,
         strf(
             "The job could also use {}, which was not measured, so energy and carbon are partial.",
             some_of(roster.unmeasured)),
         "Leave --nodes out."});
  }
  std::set<std::string> lacking(nodes.begin(), nodes.end());
  for (const Summary& run : set.runs) {
    const double difference = run.results.value_or_zero(metric::kWallTime) -
                              launcher.results.value_or_zero(metric::kWallTime);
    if (std::abs(difference) < 0.1 && find(run.warnings, code::kUnfinished) == nullptr)
      lacking.erase(run.host.name);
    for (const GpuSummary& gpu : run.gpus) whole.gpus.push_back({gpu.facts});
    for (Diagnostic warning : run.warnings) {
      if (find(whole.warnings, kind_of_code(warning.code)) != nullptr) continue;
      warning.fact.insert(0, run.host.name + ": ");
      whole.add(warning);
    }
  }
  whole.advice = advice_of_nodes(set);
  add_figures(launcher, set, !lacking.empty(), whole.results);

  double all = 0;
  for (const Summary& run : set.runs) all += run.results.value_or_zero(metric::kEnergy);
  for (const Summary& run : set.runs) {
    const Metric* energy = run.results[metric::kEnergy];
    const double time = run.results.value_or_zero(metric::kWallTime);
    if (energy == nullptr || !(time > 0)) continue;
    job.nodes.push_back({run.host.name, Joules(energy->value), Watts(energy->value / time),
                         all > 0 ? energy->value / all : 0,
                         energy->partial || lacking.contains(run.host.name)});
  }
  std::ranges::stable_sort(job.nodes, {}, [&](const SpanningJob::Share& share) {
    return std::ranges::find(nodes, share.host) - nodes.begin();
  });
  return job;
}

}  // namespace wattmark
