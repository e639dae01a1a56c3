// Every metric that wattmark itself measures. A test holds docs/metrics.md to this table.
#pragma once

#include <array>
#include <string_view>

namespace wattmark {

enum class Better { lower, higher, neither };

/// What a metric measures. Comparisons go by this, and never by its name.
enum class MetricRole {
  unstated,
  level,   ///< It is lower or higher, such as a temperature or an accuracy.
  amount,  ///< It is less or more, such as memory.
  time,    ///< Less of it is faster.
  rate,    ///< More of it is faster.
  efficiency,
  cpu_time,
  power,
  gpu_energy,
  energy,  ///< It depends on how the CPU's energy was measured.
  carbon,
  intensity,
  embodied,
};

/// What a metric has besides the mean of its trials.
enum class OverTrials { mean, total, per_unit_of_work };

/// How several devices' figures make the run's. `any` is the time in which any was in some state.
enum class Across { none, sum, mean, most, least, any };

enum class DeviceKind { package, dram, platform, node, gpu, host };

struct MetricKind {
  std::string_view name;
  std::string_view unit;
  Better better = Better::neither;
  MetricRole role = MetricRole::unstated;
  OverTrials over_trials = OverTrials::mean;
  Across across = Across::none;

  /// For a unit that only the run knows, such as a currency.
  MetricKind in(std::string_view own_unit) const {
    return {name, own_unit, better, role, over_trials, across};
  }
};

// clang-format off
#define WATTMARK_METRICS(X) \
  X(kWallTime,                "wall_time",                    "s",      lower,   time,       mean,  none) \
  X(kCpuTime,                 "cpu_time",                     "s",      lower,   cpu_time,   mean,  none) \
  X(kMonitorCpuTime,          "monitor_cpu_time",             "s",      lower,   amount,     mean,  none) \
  X(kMaxRss,                  "max_rss",                      "B",      lower,   amount,     mean,  none) \
  X(kTreeMemoryMax,           "tree_memory_max",              "B",      lower,   amount,     mean,  none) \
  X(kCpuTemperatureMax,       "cpu_temperature_max",          "C",      lower,   level,      mean,  none) \
  X(kEnergy,                  "energy",                       "J",      lower,   energy,     total, sum) \
  X(kEnergyOwn,              "energy_own",                   "J",      lower,   energy,     total, sum) \
  X(kPowerMean,               "power_mean",                   "W",      lower,   power,      mean,  sum) \
  X(kCpuEnergy,               "cpu_energy",                   "J",      lower,   energy,     total, sum) \
  X(kCpuEnergyOwn,           "cpu_energy_own",               "J",      lower,   energy,     total, sum) \
  X(kCpuEnergyOthers,        "cpu_energy_others",            "J",      neither, energy,     total, sum) \
  X(kCpuEnergyIdle,          "cpu_energy_idle",              "J",      neither, energy,     total, sum) \
  X(kCpuPackageEnergy,        "cpu_package_energy",           "J",      lower,   energy,     total, sum) \
  X(kDramEnergy,              "dram_energy",                  "J",      lower,   energy,     total, sum) \
  X(kPlatformEnergy,          "platform_energy",              "J",      lower,   energy,     total, sum) \
  X(kNodeEnergy,              "node_energy",                  "J",      lower,   energy,     total, sum) \
  X(kNodeEnergyRest,         "node_energy_rest",             "J",      lower,   energy,     total, sum) \
  X(kNodePowerMean,           "node_power_mean",              "W",      lower,   power,      mean,  sum) \
  X(kCarbon,                  "carbon",                       "g",      lower,   carbon,     total, none) \
  X(kCarbonIntensity,         "carbon_intensity",             "g/kWh",  neither, intensity,  mean,  none) \
  X(kEmbodiedCarbon,          "embodied_carbon",              "g",      lower,   embodied,   total, none) \
  X(kEnergyCost,              "energy_cost",                  "",       lower,   energy,     total, none) \
  X(kTimePerUnit,             "time_per_unit",                "s",      lower,   time,       per_unit_of_work, none) \
  X(kEnergyPerUnit,           "energy_per_unit",              "J",      lower,   energy,     per_unit_of_work, none) \
  X(kCarbonPerUnit,           "carbon_per_unit",              "g",      lower,   carbon,     per_unit_of_work, none) \
  X(kSci,                     "sci",                          "g",      lower,   carbon,     per_unit_of_work, none) \
  X(kTimePerEntry,           "time_per_entry",               "s",      lower,   time,       mean,  none) \
  X(kTimePerEntrySpread,     "time_per_entry_spread",        "s",      neither, amount,     mean,  none) \
  X(kEnergyPerEntry,         "energy_per_entry",             "J",      lower,   energy,     mean,  none) \
  X(kGpuEnergy,               "gpu_energy",                   "J",      lower,   gpu_energy, total, sum) \
  X(kGpuEnergyByCounter,      "gpu_energy_by_counter",        "J",      lower,   gpu_energy, total, none) \
  X(kGpuEnergyByIntegration,  "gpu_energy_by_integration",    "J",      lower,   gpu_energy, total, none) \
  X(kGpuPowerMean,            "gpu_power_mean",               "W",      lower,   power,      mean,  sum) \
  X(kGpuPowerMax,             "gpu_power_max",                "W",      neither, level,      mean,  most) \
  X(kGpuPowerLimit,           "gpu_power_limit",              "W",      neither, level,      mean,  none) \
  X(kGpuRestingPower,         "gpu_resting_power",            "W",      lower,   level,      mean,  sum) \
  X(kGpuUtilizationMean,      "gpu_utilization_mean",         "%",      neither, level,      mean,  mean) \
  X(kGpuMemoryUtilizationMean,"gpu_memory_utilization_mean",  "%",      neither, level,      mean,  mean) \
  X(kGpuMemoryUsedMax,        "gpu_memory_used_max",          "B",      lower,   amount,     mean,  most) \
  X(kGpuClockMean,            "gpu_clock_mean",               "Hz",     higher,  level,      mean,  mean) \
  X(kGpuMemoryClockMean,      "gpu_memory_clock_mean",        "Hz",     higher,  level,      mean,  mean) \
  X(kGpuTemperatureMax,       "gpu_temperature_max",          "C",      lower,   level,      mean,  most) \
  X(kGpuMemoryTemperatureMax, "gpu_memory_temperature_max",   "C",      lower,   level,      mean,  most) \
  X(kGpuHotspotMax,           "gpu_hotspot_max",              "C",      lower,   level,      mean,  most) \
  X(kGpuThermalMarginMin,     "gpu_thermal_margin_min",       "C",      higher,  level,      mean,  least) \
  X(kGpuFanMean,              "gpu_fan_mean",                 "%",      neither, level,      mean,  none) \
  X(kGpuFanRpmMean,           "gpu_fan_rpm_mean",             "1/min",  neither, level,      mean,  none) \
  X(kGpuPcieGenerationMax,    "gpu_pcie_generation_max",      "",       higher,  level,      mean,  none) \
  X(kGpuPcieWidthMax,         "gpu_pcie_width_max",           "",       higher,  level,      mean,  none) \
  X(kGpuPcieSentMean,         "gpu_pcie_sent_mean",           "B/s",    neither, level,      mean,  sum) \
  X(kGpuPcieReceivedMean,     "gpu_pcie_received_mean",       "B/s",    neither, level,      mean,  sum) \
  X(kGpuTensorActivityMean,   "gpu_tensor_activity_mean",     "%",      neither, level,      mean,  mean) \
  X(kGpuFp16ActivityMean,     "gpu_fp16_activity_mean",       "%",      neither, level,      mean,  mean) \
  X(kGpuFp32ActivityMean,     "gpu_fp32_activity_mean",       "%",      neither, level,      mean,  mean) \
  X(kGpuFp64ActivityMean,     "gpu_fp64_activity_mean",       "%",      neither, level,      mean,  mean) \
  X(kGpuEccCorrected,         "gpu_ecc_corrected",            "",       lower,   amount,     total, sum) \
  X(kGpuEccUncorrected,       "gpu_ecc_uncorrected",          "",       lower,   amount,     total, sum) \
  X(kGpuActiveTime,           "gpu_active_time",              "s",      neither, amount,     mean,  any) \
  X(kGpuIdleTime,            "gpu_idle_time",                "s",      neither, amount,     total, sum) \
  X(kGpuThrottledTime,        "gpu_throttled_time",           "s",      lower,   amount,     mean,  any) \
  X(kGpuThrottledPowerCapTime,"gpu_throttled_power_cap_time", "s",      lower,   amount,     mean,  any) \
  X(kGpuThrottledHeatTime,    "gpu_throttled_heat_time",      "s",      lower,   amount,     mean,  any) \
  X(kGpuThrottledBrakeTime,   "gpu_throttled_brake_time",     "s",      lower,   amount,     mean,  any) \
  X(kGpuThrottledHardwareTime,"gpu_throttled_hardware_time",  "s",      lower,   amount,     mean,  any) \
  X(kGpuPeakFp64Rated,        "gpu_peak_fp64_rated",          "FLOP/s", higher,  rate,       mean,  none) \
  X(kGpuPeakFp64Observed,     "gpu_peak_fp64_observed",       "FLOP/s", higher,  rate,       mean,  none) \
  X(kGpuPeakFp32Rated,        "gpu_peak_fp32_rated",          "FLOP/s", higher,  rate,       mean,  none) \
  X(kGpuPeakFp32Observed,     "gpu_peak_fp32_observed",       "FLOP/s", higher,  rate,       mean,  none) \
  X(kGpuPeakFp16Rated,        "gpu_peak_fp16_rated",          "FLOP/s", higher,  rate,       mean,  none) \
  X(kGpuPeakFp16Observed,     "gpu_peak_fp16_observed",       "FLOP/s", higher,  rate,       mean,  none) \
  X(kGpuPeakTensorRated,      "gpu_peak_tensor_rated",        "FLOP/s", higher,  rate,       mean,  none) \
  X(kGpuPeakTensorObserved,   "gpu_peak_tensor_observed",     "FLOP/s", higher,  rate,       mean,  none)
// clang-format on

namespace metric {

#define WATTMARK_DECLARE(constant, name, unit, better, role, over_trials, across) \
  inline constexpr MetricKind constant{                                           \
      name, unit, Better::better, MetricRole::role, OverTrials::over_trials, Across::across};
WATTMARK_METRICS(WATTMARK_DECLARE)
#undef WATTMARK_DECLARE

#define WATTMARK_LIST(constant, ...) constant,
inline constexpr std::array kAll{WATTMARK_METRICS(WATTMARK_LIST)};
#undef WATTMARK_LIST

}  // namespace metric

}  // namespace wattmark
