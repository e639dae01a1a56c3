#include "diagnose/summarise.hpp"

#include <cmath>

#include "advice/advice.hpp"
#include "analysis/figures.hpp"
#include "analysis/footprint.hpp"
#include "diagnose/fabric_health.hpp"
#include "meters/statistics.hpp"
#include "model/strf.hpp"
#include "model/utc.hpp"

namespace wattmark {
namespace {

void check_trials(const RunAccumulator& recorded, Summary& summary) {
  const TrialCounts& trials = summary.trials;
  if (trials.failed > 0 && trials.planned > 1 && summary.benchmark.empty()) {
    const char* consequence = trials.failed == trials.started
                                  ? "The figures describe those failed trials."
                                  : "The means leave them out, and the totals do not.";
    summary.add(
        {code::kTrialsFailed,
         strf("{} of {} crashed. {}", trials.failed, counted(trials.started, "trial"), consequence),
         "Their output is in stderr.log."});
  }
  if (!recorded.ending && summary.status != Status::running) {
    summary.add({code::kUnfinished,
                 "The record stops before the end of the run, as it does when "
                 "wattmark is killed. The figures cover only the time until then."});
  }
}

void check_noise(Summary& summary) {
  std::vector<std::string> noisy;
  for (const auto& [name, metric] : summary.results.metrics) {
    const bool is_key = name == metric::kWallTime.name || name == metric::kEnergy.name ||
                        (metric.source == Source::reported && metric.better != Better::neither);
    const bool matters = summary.headline.empty() ? is_key : is_in(name, summary.headline);
    if (!matters || metric.source == Source::estimated || metric.values.size() < 2) continue;
    const double spread = standard_deviation(metric.values) / std::abs(metric.value);
    if (spread > 0.05 && std::isfinite(spread))
      noisy.push_back(strf("{} by {:.0f}%", name, spread * 100));
  }
  if (noisy.empty()) return;
  summary.add({code::kNoisy,
               strf("Trials differ ({}), so small differences mean little.", join(noisy, ", ")),
               summary.trials.warmup == 0 ? "Try --warmup 1, or stop other work."
                                          : "Stop other work, or raise --repeat."});
}

void check_reported(const RunAccumulator& recorded, Summary& summary) {
  if (summary.status != Status::ok) return;
  for (const MetricPattern& pattern : recorded.header.plan.metrics) {
    const Metric* metric = summary.results[pattern.name];
    if (const std::string* reason = find(summary.results.absent, pattern.name)) {
      summary.add({code::kMetricMissing,
                   strf("There is no value for {}: {}.", pattern.name, *reason),
                   "Check --metric against stdout.log."});
    } else if (metric != nullptr && metric->partial) {
      summary.add({code::kMetricMissing,
                   strf("Only {} of {} gave a value for {}.", metric->values.size(),
                        counted(summary.trials.counted, "trial"), pattern.name),
                   "Look in stdout.log for why."});
    }
  }
}

void check_cpu_sharing(const RunAccumulator& recorded, const std::vector<Scope>& trials,
                       Summary& summary) {
  Seconds host;
  Seconds own;
  Seconds length;
  for (const Scope& trial : trials) {
    if (!trial.trial->ending || !trial.trial->ending->cpu_time) continue;
    host += recorded.host.host_time(trial);
    own += *trial.trial->ending->cpu_time;
    length += trial.duration;
  }
  const Seconds others = host - own;
  // Below these, the difference is the system's housekeeping and the 10 ms ticks of /proc/stat.
  const double idle_cpus = std::max(0.3, 0.01 * recorded.header.host.cpu_count.value_or(1));
  if (others < Seconds(0.25) || others < length * idle_cpus || others < host * 0.25) return;
  summary.add(
      {code::kCpuShared,
       strf("Other work used {:.0f}% of the CPU time, and the sensor covers whole packages, so "
            "CPU energy overstates this job.",
            100 * (others / host)),
       "Use its own share (--charge own), or measure on an otherwise idle machine."});
}

void check_cpu_energy(const RunAccumulator& recorded, const std::vector<Scope>& trials,
                      Summary& summary) {
  bool has_gap = false;
  for (const DeviceKind kind : {DeviceKind::package, DeviceKind::dram, DeviceKind::platform}) {
    for (const EnergyMeter* meter : recorded.devices.of_kind(kind))
      has_gap = has_gap || std::ranges::any_of(
                               trials, [&](const Scope& trial) { return meter->has_gap(trial); });
  }
  if (has_gap) {
    summary.add(
        {code::kSensorGap,
         "A CPU energy counter was reset or went unread, so CPU energy leaves out part of the run.",
         "Measure again for a whole figure."});
  }
  const Metric* energy = summary.results[metric::kCpuEnergy];
  if (energy == nullptr) return;
  if (energy->source != Source::estimated) {
    if (summary.costing.charged_on() != ChargedOn::own)
      check_cpu_sharing(recorded, trials, summary);
  } else if (const std::string* reason = summary.results.why_absent(metric::kCpuPackageEnergy)) {
    summary.add(
        {code::kCpuEstimated, strf("CPU energy is a rough estimate, at {} W per busy CPU: {}.",
                                   kBusyCpu.value, *reason)});
  }
}

void check_container_gpus(Summary& summary) {
  std::vector<std::string> idle;
  for (const GpuSummary& gpu : summary.gpus) {
    const Metric* active = gpu.results[metric::kGpuActiveTime];
    if (active != nullptr && active->value == 0) idle.push_back(std::to_string(gpu.facts.index));
  }
  if (!summary.container || idle.empty() || summary.status != Status::ok) return;
  summary.add({code::kGpuUnused,
               strf("The container was given GPU {} and left {} idle, so it may have used the CPU.",
                    join(idle, ", "), idle.size() == 1 ? "it" : "them"),
               "Check that nvidia-smi works in the image, or measure fewer with --gpus."});
}

void check_gpu_use(const RunAccumulator& recorded, Summary& summary) {
  const Metric* active = summary.results[metric::kGpuActiveTime];
  if (!recorded.described || !recorded.described->claims_gpu ||
      (active != nullptr && active->value > 0))
    return;
  // A card under MIG gives no utilisation, which does not show that it was unused.
  if (active == nullptr && !summary.gpus.empty()) return;
  summary.add({code::kGpuUnused,
               "The tool names a GPU back end, but no measured GPU was seen at work, so this may "
               "be the CPU's speed.",
               "Check the driver and the visible GPUs."});
}

void check_node_gaps(const RunAccumulator& recorded, const std::vector<Scope>& trials,
                     Summary& summary) {
  if (summary.results[metric::kNodeEnergy] == nullptr) return;
  for (const EnergyMeter* meter : recorded.devices.of_kind(DeviceKind::node)) {
    if (std::ranges::none_of(trials, [&](const Scope& trial) { return meter->has_gap(trial); }))
      continue;
    const std::string* failure = recorded.devices.failure_of(kNodeSampler);
    return summary.add({code::kSensorGap,
                        strf("The node's meter went unread for a part of the run{}, so its energy "
                             "is partial.",
                             failure != nullptr ? strf(" ({})", *failure) : ""),
                        "Measure again for a whole figure."});
  }
}

void check_expected_gpus(const RunAccumulator& recorded, Summary& summary) {
  if (!recorded.header.plan.expects_gpus || !recorded.gpus_found || !summary.gpus.empty() ||
      find(summary.warnings, code::kGpuUnmeasured) != nullptr)
    return;
  summary.add({code::kGpuUnmeasured,
               "GPU energy is missing from the total. Slurm gave the job GPUs, and none was found.",
               "Check the node with wattmark doctor."});
}

void check_slots(const Account& account, Summary& summary) {
  std::vector<Period> missing;
  std::vector<const Slot*> doubted;
  for (const ChargedSlot& row : summary.carbon_slots) {
    if (!row.figure) missing.push_back(row.period);
    if (row.figure && !row.figure->doubt.empty()) doubted.push_back(&*row.figure);
  }
  if (!missing.empty()) {
    const std::string extent =
        missing.size() == summary.carbon_slots.size()
            ? "There is no carbon figure"
            : strf("Carbon leaves out {} of the run's {} slots, the first at {}", missing.size(),
                   summary.carbon_slots.size(), in_utc(missing[0].begin));
    summary.add({code::kCarbonIncomplete, strf("{}: {}.", extent, account.why_no_slots()),
                 "The energy is kept, and wattmark carbon fill completes a stored run later, from "
                 "any machine."});
  }
  if (!doubted.empty()) {
    summary.add(
        {code::kCarbonDoubtful,
         strf("The intensity of {} is in doubt, and was used as it stands. At {}, {}.",
              counted(doubted.size(), "slot"), in_utc(doubted[0]->period.begin), doubted[0]->doubt),
         "Check it against another source with wattmark carbon fill --carbon SOURCE."});
  }
  for (const std::string& note : account.notes) summary.add({code::kCarbonSource, note});
}

/// Returns whether the run has the figure that it was to be charged on.
bool check_charge(ChargedOn basis, Summary& summary) {
  const MetricKind& charged = metric_of(basis);
  if (summary.results[charged] == nullptr && summary.results[metric::kEnergy] != nullptr &&
      summary.status != Status::running && (basis == ChargedOn::node || !summary.origin)) {
    const std::string* reason = summary.results.why_absent(charged);
    summary.add(
        {code::kNotCharged,
         strf("There is no carbon or cost, since those were to be charged on {}, and {}.",
              charged.name,
              basis == ChargedOn::own && reason != nullptr ? *reason : "no meter gave that"),
         "wattmark carbon fill PATH --charge energy charges all that the sensors saw."});
    return false;
  }
  const int held = summary.provenance.slurm.value_or(SlurmJob()).cpus.value_or(0);
  // Slurm may count cores where the kernel counts two threads for each.
  if (basis == ChargedOn::node && held > 0 && held * 2 < summary.host.cpu_count) {
    summary.add({code::kNodeShared,
                 strf("Carbon and cost are those of the whole node, and the job had only {} of it.",
                      counted(held, "CPU")),
                 "Use --charge own on nodes that jobs share."});
  }
  return true;
}

void check_for_kilograms(GramsPerKwh given, Summary& summary) {
  if (given >= kLowestLikelyIntensity || given.value == std::floor(given.value)) return;
  summary.add({code::kCarbonDoubtful,
               strf("The intensity was taken as {:g} g/kWh, and looks as if it is in kilograms.",
                    given.value),
               strf("If so, wattmark carbon fill PATH --carbon fixed:{:g} corrects the run.",
                    given.value * 1000)});
}

void check_carbon(const Account& account, Summary& summary) {
  if (summary.carbon.varies && summary.results[metric::kEnergy] != nullptr)
    check_slots(account, summary);
  if (summary.carbon.source.starts_with("fixed:") && summary.carbon.intensity &&
      summary.results[metric::kCarbon] != nullptr)
    check_for_kilograms(*summary.carbon.intensity, summary);
  if (summary.carbon.is_default && summary.results[metric::kCarbon] != nullptr) {
    summary.add({code::kCarbonWorldAverage,
                 "Carbon uses the world average, and a grid can be ten times cleaner.",
                 "Name yours with --carbon country:CODE or gb:REGION; wattmark carbon regions "
                 "lists them."});
  }
}

}  // namespace

Summary summarise(const RunAccumulator& recorded, bool is_alive) {
  Summary summary = summarise_figures(recorded, is_alive);
  const bool has_samples = !summary.origin || summary.origin->has_samples;
  if (has_samples) check_trials(recorded, summary);
  for (const Diagnostic& each : recorded.diagnostics) summary.add(each);
  if (has_samples) {
    const std::vector<Scope> trials = recorded.timeline.trial_scopes();
    check_gpu_use(recorded, summary);
    check_container_gpus(summary);
    add_gpu_warnings(recorded, trials, summary);
    check_expected_gpus(recorded, summary);
    add_fabric_warnings(summary);
    check_cpu_energy(recorded, trials, summary);
    check_node_gaps(recorded, trials, summary);
    check_reported(recorded, summary);
    check_noise(summary);
    summary.advice = advise(recorded, summary);
  }
  const Account& account = recorded.ledger.current();
  if (check_charge(account.costing.charged_on(), summary)) check_carbon(account, summary);
  return summary;
}

}  // namespace wattmark
