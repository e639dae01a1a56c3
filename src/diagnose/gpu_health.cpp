#include "diagnose/gpu_health.hpp"

#include "analysis/xid.hpp"
#include "diagnose/checks.hpp"
#include "model/strf.hpp"

namespace wattmark {
namespace {

/// A desktop keeps its card a few percent busy.
constexpr double kBusyPercent = 5;

/// Recorded idle cards draw from 10% of their limit (H100) to 48% (a T4 at full clocks).
constexpr double kBusyShareOfLimit = 0.5;

Seconds time_in_all_trials(const Results& results, const MetricKind& kind) {
  const Metric* metric = results[kind];
  return Seconds(metric != nullptr ? metric->value * static_cast<double>(metric->values.size())
                                   : 0);
}

std::string remedy_for_recovery(const GpuFacts& gpu) {
  if (gpu.recovery_action == "reboot") return "Reboot the machine.";
  if (gpu.recovery_action == "drain")
    return "Stop all work between the GPUs, then run wattmark doctor again.";
  return strf("Stop all work on it, then reset it (sudo nvidia-smi -i {} -r) or reboot.",
              gpu.index);
}

}  // namespace

bool is_significant(GpuState state, Seconds time, Seconds length) {
  // nvml.h says that this bit may also be set while clocks change, which one reading can catch.
  if (state == GpuState::hardware) return time > std::max(length * 0.02, Seconds(0.3));
  return time > std::clamp(length * 0.01, Seconds(0.05), Seconds(5));
}

bool was_slowed_by(GpuState state, const GpuSummary& gpu, const Summary& run) {
  MetricKind kind = metric::kGpuThrottledHardwareTime;
  if (state == GpuState::heat) kind = metric::kGpuThrottledHeatTime;
  if (state == GpuState::brake) kind = metric::kGpuThrottledBrakeTime;
  return is_significant(state, time_in_all_trials(gpu.results, kind),
                        time_in_all_trials(run.results, metric::kWallTime));
}

GpuUse use_of(const GpuSummary& gpu) {
  if (const Metric* utilization = gpu.results[metric::kGpuUtilizationMean])
    return utilization->value >= kBusyPercent ? GpuUse::busy : GpuUse::idle;
  const Metric* power = gpu.results[metric::kGpuPowerMean];
  const GpuFacts& facts = gpu.facts;
  // A lowered limit does not lower idle power, and a wider sensor sees other work too.
  const std::optional<Watts> limit = std::max(facts.power_limit, facts.default_power_limit);
  if (power == nullptr || !limit || facts.power_scope != PowerScope::gpu) return GpuUse::unknown;
  return power->value > limit->value * kBusyShareOfLimit ? GpuUse::busy : GpuUse::unknown;
}

std::optional<Celsius> peak_temperature(const GpuSummary& gpu) {
  for (const MetricKind& kind : {metric::kGpuTemperatureMax, metric::kGpuHotspotMax}) {
    const Metric* metric = gpu.results[kind];
    if (metric != nullptr && !metric->values.empty())
      return Celsius(*std::ranges::max_element(metric->values));
  }
  return std::nullopt;
}

bool reached_slowdown_temperature(const GpuSummary& gpu) {
  return gpu.results[metric::kGpuThrottledHeatTime] == nullptr && gpu.facts.slowdown_temperature &&
         peak_temperature(gpu) >= gpu.facts.slowdown_temperature;
}

// DCGM's health watch fails a card for either: MonitorMemVolatileDbes and MonitorGpuRecoveryAction.
Diagnostics earlier_faults(const GpuFacts& gpu) {
  Diagnostics faults;
  if (const int count = gpu.earlier_ecc_errors.value_or(0); count > 0) {
    faults.push_back({check::kMemoryErrors,
                      strf("GPU {} has had {} that ECC could not correct since its last reset.",
                           gpu.index, counted(static_cast<size_t>(count), "memory error")),
                      remedy_for_recovery(gpu) + " If they come back, have the card replaced."});
  }
  if (!gpu.recovery_action.empty()) {
    faults.push_back({check::kGpuRecovery,
                      strf("GPU {} has had a fault, and its driver asks for a {}.", gpu.index,
                           gpu.recovery_action),
                      remedy_for_recovery(gpu)});
  }
  return faults;
}

bool has_only_job_errors(const Summary& run) {
  bool has_job_errors = false;
  for (const GpuSummary& gpu : run.gpus) {
    const Metric* errors = gpu.results[metric::kGpuEccUncorrected];
    if (errors != nullptr && errors->total.value_or(errors->value) > 0) return false;
    if (!earlier_faults(gpu.facts).empty()) return false;
    for (const Fault& fault : gpu.faults) {
      if (!meaning_of_xid(fault.xid).is_job_error) return false;
      has_job_errors = true;
    }
  }
  return has_job_errors;
}

}  // namespace wattmark
