#include "sets/groups.hpp"

#include <map>

#include "analysis/set_totals.hpp"
#include "model/strf.hpp"
#include "model/utc.hpp"
#include "sets/keys.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// The time in all its trials, as one stretch that ends with the run.
Period time_in_trials(const Summary& run) {
  const TrialCounts& trials = run.trials;
  const Seconds mean(run.results.value_or_zero(metric::kWallTime));
  const bool are_all_counted = trials.warmup == 0 && trials.counted == trials.started;
  const bool is_report = run.origin && !run.origin->has_samples;
  Seconds length = are_all_counted ? mean * trials.counted : run.elapsed;
  if (is_report) length = mean;
  const Seconds end = run.boot_start + run.elapsed;
  return {end - length, end};
}

Seconds length_of_union(std::vector<Period> periods) {
  std::ranges::sort(periods, {}, &Period::begin);
  Seconds length;
  Seconds covered_until = periods[0].begin;
  for (const Period& period : periods) {
    length += std::max(period.end - std::max(period.begin, covered_until), Seconds(0));
    covered_until = std::max(covered_until, period.end);
  }
  return length;
}

Results totals_of_some(const SetSummary& set, const std::vector<size_t>& members) {
  Results totals;
  for (const MetricKind& kind : {metric::kEnergy, metric::kCarbon, metric::kEnergyCost}) {
    const Metric* whole = set.totals[kind];
    if (whole == nullptr) continue;
    Metric sum{.unit = whole->unit, .better = whole->better};
    bool has_any = false;
    for (const size_t i : members) {
      const Metric* own = set.runs[i].results[kind];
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

}  // namespace

Named<double> gpu_hours_by_model(const std::vector<const Summary*>& runs) {
  // By model, and then by card and clock.
  std::map<std::string, std::map<std::string, std::vector<Period>>> uses;
  size_t unplaced = 0;
  for (const Summary* run : runs) {
    const std::string clock = clock_of(*run);
    for (const GpuSummary& gpu : run->gpus) {
      const bool is_placed = !clock.empty() && !(gpu.facts.uuid.empty() && run->host.name.empty());
      const std::string card =
          is_placed ? strf("{} {}", clock,
                           gpu.facts.uuid.empty() ? strf("{}/{}", run->host.name, gpu.facts.index)
                                                  : gpu.facts.uuid)
                    : std::to_string(unplaced++);
      uses[gpu.facts.name][card].push_back(time_in_trials(*run));
    }
  }
  Named<double> hours;
  for (const auto& [model, cards] : uses) {
    Seconds time;
    for (const auto& each : cards) time += length_of_union(each.second);
    if (time > Seconds(0)) hours.emplace_back(model.empty() ? "unknown" : model, time / kHour);
  }
  std::ranges::stable_sort(hours, std::greater(), [](const auto& each) { return each.second; });
  return hours;
}

double gpu_hours_of(const std::vector<const Summary*>& runs) {
  double sum = 0;
  for (const auto& each : gpu_hours_by_model(runs)) sum += each.second;
  return sum;
}

double counted_total(const SetSummary& set, size_t run, const MetricKind& kind) {
  return set.runs[run].results.total_or_zero(kind) * set.counted_shares[run];
}

std::vector<RunGroup> group_by(const SetSummary& set, const std::string& key) {
  std::map<std::string, std::vector<size_t>> members;
  for (size_t i = 0; i < set.runs.size(); ++i) {
    if (set.counted_shares[i] > 0) members[value_of_key(set.runs[i], key)].push_back(i);
  }
  std::vector<RunGroup> groups;
  for (const auto& [value, own] : members) {
    const auto runs = transformed(own, [&](size_t i) { return &set.runs[i]; });
    const auto failed =
        std::ranges::count_if(runs, [](const Summary* run) { return is_failure(run->status); });
    groups.push_back({value, static_cast<int>(runs.size()), static_cast<int>(failed),
                      gpu_hours_of(runs), totals_of_some(set, own)});
  }
  std::ranges::sort(groups, is_naturally_before, &RunGroup::value);
  return groups;
}

}  // namespace wattmark
