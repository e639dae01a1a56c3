#include "sets/groups.hpp"

#include <map>
#include <set>

#include "analysis/set_totals.hpp"
#include "model/strf.hpp"
#include "model/utc.hpp"
#include "sets/keys.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// The time in all its trials, as one stretch.
Period time_in_trials(const Summary& run) {
  const TrialCounts& trials = run.trials;
  const Seconds mean(run.results.value_or_zero(metric::kWallTime));
  const bool are_all_counted = trials.warmup == 0 && trials.counted == trials.started;
  const bool is_report = run.origin && !run.origin->has_samples;
  Seconds length = are_all_counted ? mean * trials.counted : run.elapsed;
  if (is_report) length = mean;
  // A recorder can go on for long after its job.
  const Seconds end = run.boot_start + (run.is_job_record ? length : run.elapsed);
  return {end - length, end};
}

struct CardUse {
  Period period;
  size_t run = 0;
};

/// Adds the hours in which one card was in use, and returns them.
double add_hours_of_card(std::vector<CardUse> uses, std::vector<double>& by_run) {
  std::ranges::sort(uses, {}, [](const CardUse& use) { return use.period.begin; });
  double hours = 0;
  for (size_t first = 0, end = 0; first < uses.size(); first = end) {
    Period covered = uses[first].period;
    Seconds claimed;
    for (; end < uses.size() && (end == first || uses[end].period.begin < covered.end); ++end) {
      covered.end = std::max(covered.end, uses[end].period.end);
      claimed += uses[end].period.length();
    }
    if (claimed <= Seconds(0)) continue;
    for (size_t i = first; i < end; ++i)
      by_run[uses[i].run] += uses[i].period.length() / claimed * (covered.length() / kHour);
    hours += covered.length() / kHour;
  }
  return hours;
}

/// The same for runs that measured one card, and different for any that cannot be known to have.
std::string card_of(const Summary& run, size_t position, const GpuFacts& gpu) {
  const std::string clock = clock_of(run);
  if (!clock.empty() && !gpu.uuid.empty()) return strf("{} {}", clock, gpu.uuid);
  if (!clock.empty() && !run.host.name.empty())
    return strf("{} {}/{}", clock, run.host.name, gpu.index);
  return strf("run {}/{}", position, gpu.index);
}

Results totals_of_some(const SetSummary& set, const std::vector<size_t>& members) {
  Results totals;
  for (const MetricKind& kind : {metric::kEnergy, metric::kCarbon, metric::kEnergyCost}) {
    const Metric* whole = set.totals[kind];
    if (whole == nullptr) continue;
    Metric sum{.unit = whole->unit, .better = whole->better};
    bool has_any = false;
    for (const size_t i : members) {
      const Metric* own = set.runs[i].results[claimed_kind(set.runs[i], kind)];
      if (own == nullptr) {
        sum.partial = sum.partial || set.runs[i].status != Status::skipped;
        continue;
      }
      has_any = true;
      sum.value += counted_total(set, i, kind);
      sum.source = std::max(sum.source, own->source);
      sum.partial = sum.partial || own->partial || own->total_partial;
    }
    sum.total = sum.value;
    if (has_any) totals.add(kind.name, sum);
  }
  return totals;
}

/// `hours` is the run's part of the set's GPU-hours.
void add_idle_hours(const Summary& run, double hours, RunGroup& group) {
  if (!(hours > 0)) return;
  const Metric* idle = run.results[metric::kGpuIdleTime];
  group.idle_is_partial =
      group.idle_is_partial || idle == nullptr || idle->partial || idle->total_partial;
  if (idle == nullptr) return;
  const double share = Seconds(idle->total.value_or(0)) / kHour / gpu_hours_of(run);
  group.idle_gpu_hours = group.idle_gpu_hours.value_or(0) + hours * std::min(share, 1.0);
}

}  // namespace

GpuHours gpu_hours_of(const SetSummary& set) {
  // By model, and then by card.
  std::map<std::string, std::map<std::string, std::vector<CardUse>>> uses;
  for (size_t i = 0; i < set.runs.size(); ++i) {
    const Summary& run = set.runs[i];
    if (!set.counts(i)) continue;
    for (const GpuSummary& gpu : run.gpus)
      uses[gpu.facts.name][card_of(run, i, gpu.facts)].push_back({time_in_trials(run), i});
  }
  GpuHours hours{.by_run = std::vector<double>(set.runs.size())};
  for (const auto& [model, cards] : uses) {
    double own = 0;
    for (const auto& each : cards) own += add_hours_of_card(each.second, hours.by_run);
    if (own > 0) hours.by_model.emplace_back(model.empty() ? "GPUs of unknown model" : model, own);
    hours.total += own;
  }
  std::ranges::stable_sort(hours.by_model, std::greater(),
                           [](const auto& each) { return each.second; });
  return hours;
}

double gpu_hours_of(const Summary& run) {
  return time_in_trials(run).length() / kHour * static_cast<double>(run.gpus.size());
}

double counted_total(const SetSummary& set, size_t run, const MetricKind& kind) {
  const bool is_energy = kind.name == metric::kEnergy.name;
  return set.runs[run].results.total_or_zero(kind) *
         (is_energy ? set.counted_shares : set.charged_shares)[run];
}

std::vector<RunGroup> group_by(const SetSummary& set, const std::string& key) {
  std::map<std::string, std::vector<size_t>> members;
  for (size_t i = 0; i < set.runs.size(); ++i) {
    if (set.counts(i)) members[value_of_key(set.runs[i], key)].push_back(i);
  }
  const GpuHours hours = gpu_hours_of(set);
  std::vector<RunGroup> groups;
  for (const auto& [value, own] : members) {
    RunGroup& group = groups.emplace_back(RunGroup{
        .value = value, .runs = static_cast<int>(own.size()), .totals = totals_of_some(set, own)});
    std::set<std::string> jobs;
    for (const size_t i : own) {
      const Summary& run = set.runs[i];
      group.failed += is_failure(run.status) ? 1 : 0;
      group.gpu_hours += hours.by_run[i];
      add_idle_hours(run, hours.by_run[i], group);
      if (run.provenance.slurm) jobs.insert(run.provenance.slurm->job);
    }
    group.jobs = static_cast<int>(jobs.size());
  }
  std::ranges::sort(groups, is_naturally_before, &RunGroup::value);
  return groups;
}

}  // namespace wattmark
