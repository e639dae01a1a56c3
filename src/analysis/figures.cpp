#include "analysis/figures.hpp"

#include <set>

#include "analysis/footprint.hpp"
#include "analysis/metrics.hpp"
#include "analysis/node_energy.hpp"
#include "analysis/xid.hpp"
#include "meters/statistics.hpp"
#include "model/secrets.hpp"

namespace wattmark {
namespace {

struct HostGauge {
  MetricKind kind;
  Channel channel;
  std::string_view why_absent;
};

constexpr std::array kHostGauges{
    HostGauge{metric::kCpuTemperatureMax, Channel::temperature,
              "this machine shows no coretemp or k10temp sensor"},
};

std::string_view why_no_usage(const RunAccumulator& recorded) {
  return recorded.header.origin ? "the imported file does not say"
                                : "it is known only once the command has run to its end";
}

void record_usage(const RunAccumulator& recorded, const std::vector<Scope>& trials,
                  Results& results) {
  const auto peak_memory = [](const Scope& scope) -> std::optional<Figure> {
    const std::optional<TrialEnded>& ending = scope.trial->ending;
    if (!ending || !ending->max_rss) return std::nullopt;
    return Figure{ending->max_rss->value};
  };
  const Plan& plan = recorded.header.plan;
  std::string_view why_no_peak = why_no_usage(recorded);
  if (plan.attached_pid || plan.is_job_record)
    why_no_peak = "a process's peak includes the time before it was watched";
  if (plan.is_whole_node) why_no_peak = "the whole machine was measured, and no one process";
  record(results, metric::kMaxRss, trials, series_over(trials, peak_memory), why_no_peak);
  // It is sampled, so one process's exact peak may be higher than any reading.
  const auto tree_memory = [&](const Scope& scope) {
    std::optional<Figure> peak = recorded.host.highest(Channel::workload_memory, scope);
    if (const auto largest = peak_memory(scope); peak && largest)
      peak->value = std::max(peak->value, largest->value);
    return peak;
  };
  record(results, metric::kTreeMemoryMax, trials, series_over(trials, tree_memory),
         recorded.header.origin
             ? why_no_usage(recorded)
             : "it was not sampled, as for a job that ends at once or runs as another user");
  for (const HostGauge& gauge : kHostGauges) {
    const auto highest = [&](const Scope& scope) {
      return recorded.host.highest(gauge.channel, scope);
    };
    record(results, gauge.kind, trials, series_over(trials, highest),
           recorded.header.origin ? why_no_usage(recorded) : gauge.why_absent);
  }
  if (recorded.ending && recorded.ending->monitor_cpu_time) {
    const double time = recorded.ending->monitor_cpu_time->value;
    results.add(
        metric::kMonitorCpuTime.name,
        Metric{.value = time, .unit = "s", .better = Better::lower, .covers = "the whole run"});
  } else {
    results.add_absent(metric::kMonitorCpuTime.name, why_no_usage(recorded));
  }
}

/// A card's figure goes to that card, or if it was not measured to the run, under the card's name.
void record_reported(std::vector<Scope> trials, bool has_failed, Summary& summary) {
  // For a failed benchmark, only the last trial, which is the one that failed, counts.
  for (Scope& scope : trials) {
    if (has_failed) scope.is_counted = &scope == &trials.back();
  }
  std::set<std::pair<std::string_view, std::string_view>> done;
  for (const Scope& first : trials) {
    for (const Reported& named : first.trial->reported) {
      if ((has_failed && !named.survives_failure) || !done.emplace(named.gpu, named.name).second)
        continue;
      const auto figure_of = [&](const Scope& scope) -> std::optional<Figure> {
        for (const Reported& reported : scope.trial->reported) {
          if (reported.name == named.name && reported.gpu == named.gpu && reported.value) {
            return Figure{*reported.value, Source::reported};
          }
        }
        return std::nullopt;
      };
      const auto card = std::ranges::find_if(
          summary.gpus, [&](const GpuSummary& gpu) { return is_gpu(gpu.facts, named.gpu); });
      const bool has_card = card != summary.gpus.end();
      record(has_card ? card->results : summary.results,
             {has_card || named.gpu.empty() ? named.name : named.gpu + '.' + named.name, named.unit,
              named.better, named.role},
             trials, series_over(trials, figure_of),
             named.reason.empty() ? "no counted trial reported it" : named.reason);
    }
  }
}

/// Another tool's report is all that there is. Its repetitions serve as the trials.
void record_report(const std::vector<Scope>& trials, Summary& summary) {
  record_reported(trials, false, summary);
  Results& results = summary.results;
  for (auto& [name, metric] : results.metrics) {
    if (metric.is_built_in && built_in_metric(name)->over_trials == OverTrials::total)
      metric.total = metric.value;
    if (metric.is_built_in && name == metric::kEnergy.name) metric.estimated_share = 0;
    for (const Reported& reported : trials[0].trial->reported) {
      if (reported.name != name || reported.samples.size() < 2) continue;
      metric.values = reported.samples;
      metric.interval = confidence_interval(metric.values);
    }
  }
  for (const MetricKind& kind : {metric::kWallTime, metric::kEnergy, metric::kCarbon}) {
    if (results[kind] == nullptr && results.why_absent(kind) == nullptr)
      results.add_absent(kind.name, "the imported file does not say");
  }
}

/// This machine's energy would pass for that of the work.
void record_no_energy(const Plan& plan, Results& results) {
  for (const MetricKind& kind : {metric::kEnergy, metric::kCarbon})
    results.add_absent(kind.name, plan.why_no_energy);
  for (const Efficiency& rule : plan.efficiencies)
    results.add_absent(rule.name, plan.why_no_energy);
}

void describe_benchmark(const RunAccumulator& recorded, Summary& summary) {
  summary.benchmark = recorded.header.plan.benchmark;
  summary.traits = recorded.header.plan.traits;
  summary.is_quick = recorded.header.plan.is_quick;
  summary.parameters = masked(recorded.header.plan).parameters;
  if (!recorded.described) return;
  summary.tool = recorded.described->tool;
  summary.headline = recorded.described->headline;
  for (const auto& [name, value] : recorded.described->parameters)
    assign(summary.parameters, name, value);
}

TrialCounts count_trials(const Plan& plan, const std::vector<Scope>& trials) {
  TrialCounts counts{.planned = plan.repeat};
  for (const Scope& scope : trials) {
    const Trial& trial = *scope.trial;
    if (trial.was_abandoned()) continue;
    ++(trial.warmup ? counts.warmup : counts.started);
    if (scope.is_counted) ++counts.counted;
    if (!trial.warmup && trial.ending && trial.ending->status == Status::failed) ++counts.failed;
  }
  if (plan.may_stop_early) counts.planned = counts.started;
  return counts;
}

GpuSummary describe(const GpuAccumulator& gpu) {
  GpuSummary summary{.facts = gpu.facts,
                     .faults = gpu.faults,
                     .other_processes = gpu.other_processes,
                     .lost = gpu.lost_at.has_value()};
  summary.facts.shared = gpu.facts.shared || gpu.sensor_covers_others;
  std::ranges::stable_sort(summary.faults, std::greater(),
                           [](const Fault& fault) { return meaning_of_xid(fault.xid).severity; });
  return summary;
}

std::vector<std::string> cores_used(const Results& results) {
  // Address arithmetic alone keeps a pipe busy for a trace of the time.
  constexpr double kLeastPercent = 0.5;
  std::vector<std::pair<double, std::string>> busy;
  for (const auto& [kind, label] : {std::pair(metric::kGpuTensorActivityMean, "tensor"),
                                    std::pair(metric::kGpuFp16ActivityMean, "FP16"),
                                    std::pair(metric::kGpuFp32ActivityMean, "FP32"),
                                    std::pair(metric::kGpuFp64ActivityMean, "FP64")}) {
    const Metric* activity = results[kind];
    if (activity != nullptr && activity->value >= kLeastPercent)
      busy.emplace_back(activity->value, label);
  }
  std::sort(busy.rbegin(), busy.rend());
  return transformed(busy, [](const auto& each) { return each.second; });
}

void mark_partial_if_lines_are_lost(const RunAccumulator& recorded, Summary& summary) {
  const auto costs_figures = [](const Diagnostic& each) {
    return each.is(code::kJournalDamaged) && !each.subjects.empty();
  };
  if (std::ranges::none_of(recorded.diagnostics, costs_figures)) return;
  const auto mark = [](Results& results) {
    for (auto& [name, metric] : results.metrics) metric.partial = true;
  };
  mark(summary.results);
  for (GpuSummary& gpu : summary.gpus) mark(gpu.results);
  for (PhaseSummary& phase : summary.phases) mark(phase.results);
}

/// As when it ran on other nodes too. Time and the job's own metrics are left as they are.
void mark_partial_if_part_of_job(const RunAccumulator& recorded, Summary& summary) {
  if (find(recorded.diagnostics, code::kOtherNodes) == nullptr &&
      find(recorded.diagnostics, code::kPartOfJob) == nullptr)
    return;
  const auto mark = [](Results& results) {
    for (auto& [name, metric] : results.metrics) {
      if (metric.is_built_in && metric.role >= MetricRole::cpu_time &&
          metric.role != MetricRole::intensity)
        metric.partial = true;
    }
  };
  mark(summary.results);
  for (PhaseSummary& phase : summary.phases) mark(phase.results);
}

}  // namespace

void record_times(const RunAccumulator& recorded, const std::vector<Scope>& scopes,
                  Results& results) {
  record(results, metric::kWallTime, scopes, durations_of(scopes), "");
  record(results, metric::kCpuTime, scopes,
         series_over(scopes, [&](const Scope& s) { return recorded.host.workload_time(s); }),
         why_no_usage(recorded));
}

Summary summarise_figures(const RunAccumulator& recorded, bool is_alive, bool with_phases) {
  const RunHeader& header = recorded.header;
  const std::vector<Scope> trials = recorded.timeline.trial_scopes();
  Summary summary{.version = header.version,
                  .name = header.plan.name,
                  .status = is_alive ? Status::running : Status::interrupted,
                  .command = masked(header.plan).command,
                  .unix_start = header.unix_anchor,
                  .boot_start = header.boot_anchor,
                  .elapsed = recorded.timeline.horizon(),
                  .origin = header.origin,
                  .provenance = header.provenance,
                  .attached_pid = header.plan.attached_pid,
                  .is_job_record = header.plan.is_job_record,
                  .container = header.plan.container,
                  .host = header.host,
                  .trials = count_trials(header.plan, trials),
                  .work = header.plan.work,
                  .carbon = recorded.ledger.current().source};
  if (recorded.ending) {
    summary.status = recorded.ending->status;
    summary.exit_code = recorded.ending->exit_code;
  }
  if (recorded.gpus_found) summary.host.driver = recorded.gpus_found->driver;
  summary.gpus = transformed(recorded.gpus, describe);
  summary.gpu_request = header.plan.gpus;
  summary.fabric = recorded.fabric;
  summary.series = recorded.series;

  describe_benchmark(recorded, summary);
  const Hardware hardware{header.host, recorded.gpu_facts(), recorded.misses_gpus()};
  if (header.origin && !header.origin->has_samples) {
    record_report(trials, summary);
    charge_report(recorded.ledger, hardware, trials, summary);
    return summary;
  }

  record_times(recorded, trials, summary.results);
  record_usage(recorded, trials, summary.results);
  // A benchmark that went wrong once has no speed, whatever its other trials gave.
  const bool is_void = !summary.benchmark.empty() && is_failure(summary.status);
  record_reported(trials, is_void, summary);
  for (const std::string& name : is_void ? summary.headline : std::vector<std::string>()) {
    if (summary.results[name] == nullptr) summary.results.add_absent(name, "the benchmark failed");
  }
  if (!header.plan.why_no_energy.empty()) {
    record_no_energy(header.plan, summary.results);
    return summary;
  }
  const Profile time = time_profile(recorded);
  const std::optional<Diagnostic> node_fault = check_node_meter(recorded);
  if (node_fault) summary.add(*node_fault);
  const Footprints footprints = record_energy(recorded, time, trials, summary.results, node_fault);
  std::optional<StatedWork> work;
  if (const std::optional<Work>& each = header.plan.work)
    work = {each->unit, Series(trials.size(), Figure{each->amount})};
  record_carbon(recorded.ledger, hardware, trials, footprints, work, summary.results);
  record_gpu_metrics(recorded, trials, summary.results, &summary.gpus);
  for (GpuSummary& gpu : summary.gpus) gpu.cores_used = cores_used(gpu.results);

  if (with_phases) add_phases(recorded, hardware, time, node_fault, summary);
  add_benchmark_metrics(recorded, summary);
  add_device_metrics(recorded, summary);

  describe_carbon(recorded.ledger, footprints, summary);
  mark_partial_if_lines_are_lost(recorded, summary);
  mark_partial_if_part_of_job(recorded, summary);
  return summary;
}

}  // namespace wattmark
