// A stand-in libnvidia-ml.so.1, compiled against NVIDIA's own header. Its energy is known exactly.
// With OLD_DRIVER it lacks what driver 470 lacked, and has the calls that were deprecated since.

#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "fakes/fake_machine.hpp"

using fake::machine;

// The header leaves this type to the driver.
struct nvmlDevice_st {
  unsigned index;
  bool is_slice;
};

namespace {

std::array<nvmlDevice_st, 64> cards;
nvmlDevice_st slice;
size_t xids_sent = 0;
nvmlDevice_t registered = nullptr;

fake::Card& card(nvmlDevice_t device) {
  return machine().cards.at(device->index);
}

/// Begins a call. Only calls about a card's state can hang, crash or find it lost.
void enter(nvmlDevice_t device = nullptr, const char* caller = __builtin_FUNCTION()) {
  machine().enter(caller, device != nullptr ? static_cast<int>(device->index) : -1);
}

bool is_lost(nvmlDevice_t device, const char* caller = __builtin_FUNCTION()) {
  enter(device, caller);
  machine().misbehave();
  const std::string& spare = machine().spare;
  return device->index == machine().lose && machine().is_past(machine().lose_at) &&
         (spare.empty() || std::strstr(caller, spare.c_str()) == nullptr);
}

template <class Target, class Value>
nvmlReturn_t answer(nvmlDevice_t device, Target* target, Value value,
                    const char* caller = __builtin_FUNCTION()) {
  if (is_lost(device, caller)) return NVML_ERROR_GPU_IS_LOST;
  *target = static_cast<Target>(value);
  return NVML_SUCCESS;
}

nvmlReturn_t unsupported(nvmlDevice_t device, const char* caller = __builtin_FUNCTION()) {
  return is_lost(device, caller) ? NVML_ERROR_GPU_IS_LOST : NVML_ERROR_NOT_SUPPORTED;
}

bool is_busy(nvmlDevice_t device) {
  return card(device).sensor.load.is_busy(machine().now());
}

std::optional<double> recorded(const std::string& call) {
  const fake::Recording::Call* found = machine().replay->at(call, machine().now());
  return found != nullptr ? found->value : std::nullopt;
}

/// `call` is as a recording names it.
std::optional<double> milliwatts(nvmlDevice_t device, const std::string& call, bool of_module) {
  fake::Card& it = card(device);
  if (it.power != "both" && it.power != (of_module ? "module" : "gpu")) return std::nullopt;
  if (machine().replay) return recorded(call);
  if (machine().is_past(it.wild_at) && !std::exchange(it.has_given_wild_power, true)) return 593e3;
  if (call == "field186") machine().disturb(it);
  const double window = call == "field186" ? it.instant_lag : it.model.lag;
  return 1000 * (of_module ? machine().module_watts(it, window) : machine().watts(it, window));
}

double nanoseconds_since(double time) {
  return 7e9 + (machine().is_past(time) ? (machine().now() - time) * 1e9 : 0);
}

/// When the driver begins to say that heat slows the card.
double thermal_start(nvmlDevice_t device) {
  return std::max(card(device).heat_at, card(device).thermal_at);
}

unsigned long long reasons(nvmlDevice_t device) {
  return (machine().is_past(thermal_start(device)) ? nvmlClocksEventReasonSwThermalSlowdown : 0) |
         (machine().is_past(card(device).cap_at) ? nvmlClocksEventReasonSwPowerCap : 0) |
         card(device).events;
}

unsigned degrees(nvmlDevice_t device) {
  return machine().is_past(card(device).heat_at) ? 88 : card(device).celsius;
}

unsigned max_megahertz(nvmlDevice_t device, nvmlClockType_t type) {
  return type == NVML_CLOCK_MEM ? 2619 : card(device).model.clock_mhz;
}

unsigned default_megahertz(nvmlDevice_t device, nvmlClockType_t type) {
  const unsigned own = card(device).default_clock;
  return type != NVML_CLOCK_MEM && own != 0 ? own : max_megahertz(device, type);
}

constexpr unsigned long long kGibibyte = 1ULL << 30;

bool is_nvlink_up(nvmlDevice_t device, unsigned link) {
  return link >=
         card(device).nvlinks_down + (machine().is_past(card(device).nvlink_drop_at) ? 1 : 0);
}

/// Every link has old errors, and only the last gets new ones. A link that is down has no counters.
std::optional<double> nvlink_field(nvmlDevice_t device, const nvmlFieldValue_t& field) {
  const fake::Card& it = card(device);
  if (it.nvlinks == 0 || field.scopeId >= it.nvlinks) return std::nullopt;
  const double errors = machine().is_past(it.nvlink_errors_at) ? 40 : 0;
  const double recoveries = machine().is_past(it.nvlink_recovery_at) ? 1 : 0;
  switch (field.fieldId) {
    case NVML_FI_DEV_NVLINK_LINK_COUNT: return it.nvlinks;
    case NVML_FI_DEV_NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL: return 900 * it.nvlinks + errors;
    case NVML_FI_DEV_NVLINK_RECOVERY_ERROR_COUNT_TOTAL: return 2 * it.nvlinks + recoveries;
    default: break;
  }
#ifndef OLD_DRIVER
  const bool is_up = is_nvlink_up(device, field.scopeId);
  const double is_last = field.scopeId + 1 == it.nvlinks ? 1 : 0;
  if (field.fieldId == NVML_FI_DEV_NVLINK_GET_STATE)
    return is_up ? NVML_NVLINK_STATE_ACTIVE : NVML_NVLINK_STATE_INACTIVE;
  if (is_up && field.fieldId == NVML_FI_DEV_NVLINK_ERROR_DL_CRC) return 900 + is_last * errors;
  if (is_up && field.fieldId == NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY)
    return 2 + is_last * recoveries;
#endif
  return std::nullopt;
}

nvmlReturn_t fill(nvmlDevice_t device, nvmlFieldValue_t& field) {
  const auto set = [&](double value, nvmlValueType_t type = NVML_VALUE_TYPE_UNSIGNED_LONG_LONG) {
    field.valueType = type;
    // The rest of the union is rubbish, as it may be from the real driver.
    field.value.ullVal = ~0ULL;
    if (type == NVML_VALUE_TYPE_UNSIGNED_INT) field.value.uiVal = static_cast<unsigned>(value);
    if (type != NVML_VALUE_TYPE_UNSIGNED_INT)
      field.value.ullVal = static_cast<unsigned long long>(value);
    return NVML_SUCCESS;
  };
  if (const std::optional<double> value = nvlink_field(device, field)) return set(*value);
  if (field.fieldId == NVML_FI_DEV_MEMORY_TEMP)
    return set(card(device).memory_celsius, NVML_VALUE_TYPE_UNSIGNED_INT);
#ifndef OLD_DRIVER
  const double seconds = std::max(machine().now(), 0.0);
  switch (field.fieldId) {
    case NVML_FI_DEV_POWER_AVERAGE:
    case NVML_FI_DEV_POWER_INSTANT: {
      const std::optional<double> value =
          milliwatts(device, "field" + std::to_string(field.fieldId),
                     field.scopeId == NVML_POWER_SCOPE_MODULE);
      if (!value) break;
      return set(std::round(*value), NVML_VALUE_TYPE_UNSIGNED_INT);
    }
    case NVML_FI_DEV_PERF_POLICY_POWER: return set(nanoseconds_since(card(device).cap_at));
    case NVML_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN:
      return set(nanoseconds_since(thermal_start(device)));
    case NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN:
    case NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN: return set(0);
    case NVML_FI_DEV_GET_GPU_RECOVERY_ACTION:
      return set(card(device).recovery, NVML_VALUE_TYPE_UNSIGNED_INT);
    case NVML_FI_DEV_PCIE_COUNT_TX_BYTES:
    case NVML_FI_DEV_PCIE_COUNT_RX_BYTES:
      if (card(device).wide_pcie) return set(1e12 + 8e9 * seconds);
      return set(std::fmod(8e9 * seconds, 0x1p32));
    default: break;
  }
#endif
  return NVML_ERROR_NOT_SUPPORTED;
}

}  // namespace

extern "C" {

nvmlReturn_t nvmlInit_v2() {
  enter();
  const std::string& how = machine().at_start;
  if (how == "crash") raise(SIGSEGV);
  if (how == "slow") sleep(4);
  while (how == "hang") pause();
  return static_cast<nvmlReturn_t>(std::strtol(how.c_str(), nullptr, 10));
}

nvmlReturn_t nvmlSystemGetDriverVersion(char* version, unsigned length) {
  enter();
  std::snprintf(version, length, "%s", machine().driver.c_str());
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* deviceCount) {
  enter();
  *deviceCount = static_cast<unsigned>(machine().cards.size());
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  enter();
  if (static_cast<int>(index) == machine().forbid) return NVML_ERROR_NO_PERMISSION;
  if (index == machine().lose && machine().spare != "Handle" &&
      machine().is_past(machine().lose_at))
    return NVML_ERROR_GPU_IS_LOST;
  *device = &(cards.at(index) = {index, false});
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* uuid, unsigned length) {
  enter(device);
  std::snprintf(uuid, length, "%s-8932f93%u-%04u-4000-8000-00000000000%u",
                device->is_slice ? "MIG" : "GPU", device->index, fake::machine().serial,
                device->index);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char* name, unsigned length) {
  enter(device);
  std::snprintf(name, length, "%s", card(device).model.name.c_str());
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetSerial(nvmlDevice_t device, char* serial, unsigned length) {
  enter(device);
  std::snprintf(serial, length, "16500000000%02u", device->index / machine().module_gpus);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetVbiosVersion(nvmlDevice_t device, char* version, unsigned length) {
  enter(device);
  std::snprintf(version, length, "96.00.74.00.0D");
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t device, unsigned link,
                                      nvmlEnableState_t* isActive) {
  if (link >= card(device).nvlinks) return unsupported(device);
  return answer(device, isActive,
                is_nvlink_up(device, link) ? NVML_FEATURE_ENABLED : NVML_FEATURE_DISABLED);
}

nvmlReturn_t nvmlDeviceGetMaxPcieLinkGeneration(nvmlDevice_t device, unsigned* maxLinkGen) {
  if (card(device).max_generation == 0) return unsupported(device);
  return answer(device, maxLinkGen, card(device).max_generation);
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t* pci) {
  enter(device);
  std::snprintf(pci->busId, sizeof pci->busId, "00000000:%02X:00.0", device->index + 1);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int* major, int* minor) {
  *major = card(device).model.major;
  return answer(device, minor, card(device).model.minor);
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned* currentMode,
                                  unsigned* pendingMode) {
  *pendingMode = 0;
  return answer(device, currentMode, static_cast<int>(device->index) == machine().mig);
}

nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned* count) {
  return answer(device, count, 7);
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned index,
                                                 nvmlDevice_t* migDevice) {
  enter(device);
  if (index != 2) return NVML_ERROR_NOT_FOUND;
  *migDevice = &(slice = {device->index, true});
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long* energy) {
  if (is_lost(device)) return NVML_ERROR_GPU_IS_LOST;
  fake::Card& it = card(device);
  if (it.counter_error != 0) return static_cast<nvmlReturn_t>(it.counter_error);
  const std::optional<double> millijoules =
      machine().replay ? recorded(__func__) : machine().joules(it) * 1000;
  if (!millijoules) return NVML_ERROR_NOT_SUPPORTED;
  *energy = static_cast<unsigned long long>(*millijoules);
  machine().disturb(it);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned* power) {
  if (is_lost(device)) return NVML_ERROR_GPU_IS_LOST;
  const std::optional<double> value = milliwatts(device, __func__, false);
  if (!value) return NVML_ERROR_NOT_SUPPORTED;
  *power = static_cast<unsigned>(std::lround(*value));
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t device, unsigned* limit) {
  return answer(
      device, limit,
      (card(device).limit != 0 ? card(device).limit : card(device).model.limit_watts) * 1000);
}

nvmlReturn_t nvmlDeviceGetPowerManagementDefaultLimit(nvmlDevice_t device, unsigned* defaultLimit) {
  return answer(device, defaultLimit, card(device).model.limit_watts * 1000);
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int valuesCount,
                                      nvmlFieldValue_t* values) {
  if (is_lost(device)) return NVML_ERROR_GPU_IS_LOST;
  for (int i = 0; i < valuesCount; ++i) values[i].nvmlReturn = fill(device, values[i]);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t* utilization) {
  if (static_cast<int>(device->index) == machine().mig) return unsupported(device);
  if (machine().is_past(card(device).wild_at) &&
      !std::exchange(card(device).has_given_wild_use, true))
    return answer(device, utilization, nvmlUtilization_t{2619, ~0U});
  if (const int use = card(device).use; use >= 0)
    return answer(device, utilization, nvmlUtilization_t{static_cast<unsigned>(use), 0});
  return answer(device, utilization,
                is_busy(device) ? nvmlUtilization_t{90, 40} : nvmlUtilization_t{0, 0});
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t* memory) {
  const auto used = (machine().memory_gib + 1) * kGibibyte;
  return answer(device, memory, nvmlMemory_t{80 * kGibibyte, 80 * kGibibyte - used, used});
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned* clock) {
  return answer(device, clock, type == NVML_CLOCK_MEM ? 2619 : 1200);
}

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned* clock) {
  return answer(device, clock, max_megahertz(device, type));
}

nvmlReturn_t nvmlDeviceGetDefaultApplicationsClock(nvmlDevice_t device, nvmlClockType_t clockType,
                                                   unsigned* clockMHz) {
  const nvmlReturn_t code = answer(device, clockMHz, default_megahertz(device, clockType));
  return code == NVML_SUCCESS && card(device).deprecated_clocks ? NVML_ERROR_DEPRECATED : code;
}

nvmlReturn_t nvmlDeviceGetApplicationsClock(nvmlDevice_t device, nvmlClockType_t clockType,
                                            unsigned* clockMHz) {
  const bool is_set = clockType != NVML_CLOCK_MEM && card(device).set_clock != 0;
  const nvmlReturn_t code = answer(
      device, clockMHz, is_set ? card(device).set_clock : default_megahertz(device, clockType));
  return code == NVML_SUCCESS && card(device).deprecated_clocks ? NVML_ERROR_DEPRECATED : code;
}

nvmlReturn_t nvmlDeviceGetTemperatureThreshold(nvmlDevice_t device,
                                               nvmlTemperatureThresholds_t thresholdType,
                                               unsigned* temp) {
  return answer(device, temp, thresholdType == NVML_TEMPERATURE_THRESHOLD_SLOWDOWN ? 89 : 92);
}

nvmlReturn_t nvmlDeviceGetFanSpeed(nvmlDevice_t device, unsigned* speed) {
  return answer(device, speed, 35);
}

nvmlReturn_t nvmlDeviceGetCurrPcieLinkGeneration(nvmlDevice_t device, unsigned* currLinkGen) {
  return answer(device, currLinkGen, is_busy(device) ? 4 : 1);
}

nvmlReturn_t nvmlDeviceGetMaxPcieLinkWidth(nvmlDevice_t device, unsigned* maxLinkWidth) {
  return answer(device, maxLinkWidth, card(device).max_width);
}

nvmlReturn_t nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t device, unsigned* currLinkWidth) {
  return answer(device, currLinkWidth, card(device).width);
}

nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t device, unsigned* corrRows, unsigned* uncRows,
                                       unsigned* isPending, unsigned* failureOccurred) {
  if (card(device).model.major < 8) return unsupported(device);
  *corrRows = *uncRows = 0;
  *failureOccurred = card(device).repairs / 2;
  return answer(device, isPending, card(device).repairs % 2);
}

nvmlReturn_t nvmlDeviceGetRetiredPagesPendingStatus(nvmlDevice_t device,
                                                    nvmlEnableState_t* isPending) {
  return answer(device, isPending,
                card(device).repairs == 1 ? NVML_FEATURE_ENABLED : NVML_FEATURE_DISABLED);
}

nvmlReturn_t nvmlDeviceGetPersistenceMode(nvmlDevice_t device, nvmlEnableState_t* mode) {
  return answer(device, mode,
                card(device).persistence ? NVML_FEATURE_ENABLED : NVML_FEATURE_DISABLED);
}

nvmlReturn_t nvmlDeviceGetPcieThroughput(nvmlDevice_t device, nvmlPcieUtilCounter_t counter,
                                         unsigned* value) {
  usleep(20000);
  return answer(device, value, counter == NVML_PCIE_UTIL_TX_BYTES ? 1000 : 3000);
}

nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t device, nvmlMemoryErrorType_t errorType,
                                         nvmlEccCounterType_t, unsigned long long* eccCounts) {
  const bool are_corrected = errorType == NVML_MEMORY_ERROR_TYPE_CORRECTED;
  const unsigned earlier = are_corrected ? 40 : card(device).uncorrected;
  const unsigned more = are_corrected ? 3 : 1;
  return answer(device, eccCounts, earlier + (machine().is_past(card(device).ecc_at) ? more : 0));
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v2(nvmlDevice_t device, unsigned* infoCount,
                                                     nvmlProcessInfo_v2_t* infos) {
  if (is_lost(device)) return NVML_ERROR_GPU_IS_LOST;
  const unsigned room = std::exchange(*infoCount, 0);
  FILE* file = machine().pids.empty() || device->index != 0
                   ? nullptr
                   : std::fopen(machine().pids.c_str(), "r");
  if (file == nullptr) return NVML_SUCCESS;
  for (std::array<char, 32> line{}; std::fgets(line.data(), line.size(), file) != nullptr;
       ++*infoCount) {
    const auto pid = static_cast<unsigned>(std::strtoul(line.data(), nullptr, 10));
    if (*infoCount < room) infos[*infoCount] = {pid, kGibibyte, ~0U, ~0U};
  }
  std::fclose(file);
  return *infoCount > room ? NVML_ERROR_INSUFFICIENT_SIZE : NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t* set) {
  enter();
  *set = reinterpret_cast<nvmlEventSet_t>(&xids_sent);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetSupportedEventTypes(nvmlDevice_t device, unsigned long long* eventTypes) {
  return answer(device, eventTypes, nvmlEventTypeXidCriticalError);
}

nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t device, unsigned long long eventTypes,
                                      nvmlEventSet_t) {
  enter(device);
  if (eventTypes != nvmlEventTypeXidCriticalError) return NVML_ERROR_NOT_SUPPORTED;
  registered = device;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetWait_v2(nvmlEventSet_t, nvmlEventData_t* data, unsigned) {
  enter();
  if (registered == nullptr || xids_sent == machine().xids.size() ||
      !machine().is_past(0.5 * static_cast<double>(xids_sent + 1))) {
    return NVML_ERROR_TIMEOUT;
  }
  *data = {registered, nvmlEventTypeXidCriticalError, machine().xids[xids_sent++], ~0U, ~0U};
  return NVML_SUCCESS;
}

#ifdef OLD_DRIVER

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device,
                                                       unsigned long long* clocksThrottleReasons) {
  return answer(device, clocksThrottleReasons, reasons(device));
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t,
                                      unsigned* temp) {
  return answer(device, temp, degrees(device));
}

nvmlReturn_t nvmlDeviceGetViolationStatus(nvmlDevice_t device, nvmlPerfPolicyType_t perfPolicyType,
                                          nvmlViolationTime_t* violTime) {
  const double since =
      perfPolicyType == NVML_PERF_POLICY_POWER ? card(device).cap_at : thermal_start(device);
  return answer(device, &violTime->violationTime, nanoseconds_since(since));
}

#else

nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device,
                                                    unsigned long long* clocksEventReasons) {
  return answer(device, clocksEventReasons, reasons(device));
}

nvmlReturn_t nvmlDeviceGetTemperatureV(nvmlDevice_t device, nvmlTemperature_t* temperature) {
  if (temperature->version != nvmlTemperature_v1) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  return answer(device, &temperature->temperature, degrees(device));
}

nvmlReturn_t nvmlDeviceGetMarginTemperature(nvmlDevice_t device,
                                            nvmlMarginTemperature_t* marginTempInfo) {
  if (marginTempInfo->version != nvmlMarginTemperature_v1)
    return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  const std::string& margin = card(device).margin;
  if (margin == "none") return unsupported(device);
  return answer(device, &marginTempInfo->marginTemperature,
                margin.empty() ? 85 - static_cast<int>(degrees(device)) : std::stoi(margin));
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t* memory) {
  if (memory->version != nvmlMemory_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  const auto used = machine().memory_gib * kGibibyte;
  return answer(
      device, memory,
      nvmlMemory_v2_t{memory->version, 80 * kGibibyte, kGibibyte, 79 * kGibibyte - used, used});
}

nvmlReturn_t nvmlDeviceGetGpuFabricInfoV(nvmlDevice_t device, nvmlGpuFabricInfoV_t* gpuFabricInfo) {
  if (gpuFabricInfo->version != nvmlGpuFabricInfo_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  gpuFabricInfo->status = NVML_SUCCESS;
  return answer(device, &gpuFabricInfo->state, card(device).fabric);
}

nvmlReturn_t nvmlDeviceGetNumGpuCores(nvmlDevice_t device, unsigned* numCores) {
  return answer(device, numCores, card(device).model.cores);
}

// Driver 535.54 fills 32-byte records here, so a caller that expects 24 bytes reads wrong PIDs.
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t, unsigned*, nvmlProcessInfo_t*) {
  std::abort();
}

nvmlReturn_t nvmlGpmQueryDeviceSupport(nvmlDevice_t device, nvmlGpmSupport_t* gpmSupport) {
  if (gpmSupport->version != NVML_GPM_SUPPORT_VERSION) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  return answer(device, &gpmSupport->isSupportedDevice, card(device).model.has_gpm);
}

nvmlReturn_t nvmlGpmSampleAlloc(nvmlGpmSample_t* gpmSample) {
  static std::array<double, 128> times;
  static size_t used = 0;
  enter();
  *gpmSample = reinterpret_cast<nvmlGpmSample_t>(&times.at(used++));
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlGpmSampleGet(nvmlDevice_t device, nvmlGpmSample_t gpmSample) {
  return answer(device, reinterpret_cast<double*>(gpmSample), machine().now());
}

nvmlReturn_t nvmlGpmMetricsGet(nvmlGpmMetricsGet_t* metricsGet) {
  enter();
  if (metricsGet->version != NVML_GPM_METRICS_GET_VERSION)
    return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  if (*reinterpret_cast<double*>(metricsGet->sample2) -
          *reinterpret_cast<double*>(metricsGet->sample1) <=
      0.1) {
    return NVML_ERROR_INVALID_ARGUMENT;
  }
  for (unsigned i = 0; i < metricsGet->numMetrics; ++i) {
    nvmlGpmMetric_t& metric = metricsGet->metrics[i];
    metric.nvmlReturn = NVML_SUCCESS;
    metric.value = metric.metricId == NVML_GPM_METRIC_ANY_TENSOR_UTIL   ? machine().tensor
                   : metric.metricId == NVML_GPM_METRIC_FP32_UTIL       ? 11
                   : metric.metricId == NVML_GPM_METRIC_PCIE_RX_PER_SEC ? 500
                                                                        : 0;
  }
  return NVML_SUCCESS;
}

#endif

}  // extern "C"
