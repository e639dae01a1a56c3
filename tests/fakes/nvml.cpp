// A stand-in libnvidia-ml.so.1, compiled against NVIDIA's own header. Its energy is known exactly.
// With OLD_DRIVER it lacks what driver 470 lacked, and has the calls that were deprecated since.

#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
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

bool is_lost(nvmlDevice_t device) {
  machine().misbehave();
  return device->index == machine().lose && machine().is_past(machine().lose_at);
}

template <class Target, class Value>
nvmlReturn_t answer(nvmlDevice_t device, Target* target, Value value) {
  if (is_lost(device)) return NVML_ERROR_GPU_IS_LOST;
  *target = static_cast<Target>(value);
  return NVML_SUCCESS;
}

bool is_busy() {
  return machine().load.is_busy(machine().now());
}

double milliwatts() {
  return machine().load.power(machine().now()) * 1000;
}

double nanoseconds_since(double time) {
  return 7e9 + (machine().is_past(time) ? (machine().now() - time) * 1e9 : 0);
}

nvmlReturn_t reasons(nvmlDevice_t device, unsigned long long* bits) {
  return answer(
      device, bits,
      (machine().is_past(machine().heat_at) ? nvmlClocksEventReasonSwThermalSlowdown : 0) |
          (machine().is_past(machine().cap_at) ? nvmlClocksEventReasonSwPowerCap : 0));
}

unsigned degrees() {
  return machine().is_past(machine().heat_at) ? 88 : 55;
}

constexpr unsigned long long kGibibyte = 1ULL << 30;

nvmlReturn_t fill(nvmlFieldValue_t& field) {
  const auto set = [&](double value, nvmlValueType_t type = NVML_VALUE_TYPE_UNSIGNED_LONG_LONG) {
    field.valueType = type;
    // The rest of the union is rubbish, as it may be from the real driver.
    field.value.ullVal = ~0ULL;
    if (type == NVML_VALUE_TYPE_UNSIGNED_INT) field.value.uiVal = static_cast<unsigned>(value);
    if (type != NVML_VALUE_TYPE_UNSIGNED_INT)
      field.value.ullVal = static_cast<unsigned long long>(value);
    return NVML_SUCCESS;
  };
  if (field.fieldId == NVML_FI_DEV_MEMORY_TEMP) return set(61, NVML_VALUE_TYPE_UNSIGNED_INT);
#ifndef OLD_DRIVER
  const double seconds = std::max(machine().now(), 0.0);
  switch (field.fieldId) {
    case NVML_FI_DEV_POWER_INSTANT:
      if (machine().power != (field.scopeId == NVML_POWER_SCOPE_MODULE ? "module" : "gpu")) break;
      return set(milliwatts(), NVML_VALUE_TYPE_UNSIGNED_INT);
    case NVML_FI_DEV_PERF_POLICY_POWER: return set(nanoseconds_since(machine().cap_at));
    case NVML_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN:
      return set(nanoseconds_since(machine().heat_at));
    case NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN:
    case NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN: return set(0);
    case NVML_FI_DEV_PCIE_COUNT_TX_BYTES:
    case NVML_FI_DEV_PCIE_COUNT_RX_BYTES:
      if (machine().wide_pcie) return set(1e12 + 8e9 * seconds);
      return set(std::fmod(8e9 * seconds, 0x1p32));
    default: break;
  }
#endif
  return NVML_ERROR_NOT_SUPPORTED;
}

}  // namespace

extern "C" {

nvmlReturn_t nvmlInit_v2() {
  const std::string& how = machine().at_start;
  if (how == "crash") raise(SIGSEGV);
  if (how == "slow") sleep(4);
  while (how == "hang") pause();
  return static_cast<nvmlReturn_t>(std::strtol(how.c_str(), nullptr, 10));
}

nvmlReturn_t nvmlSystemGetDriverVersion(char* version, unsigned length) {
  std::snprintf(version, length, "%s", machine().driver.c_str());
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* deviceCount) {
  *deviceCount = machine().gpus;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  if (static_cast<int>(index) == machine().forbid) return NVML_ERROR_NO_PERMISSION;
  *device = &(cards.at(index) = {index, false});
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* uuid, unsigned length) {
  std::snprintf(uuid, length, "%s-8932f93%u-0000-4000-8000-00000000000%u",
                device->is_slice ? "MIG" : "GPU", device->index, device->index);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t, char* name, unsigned length) {
  std::snprintf(name, length, "%s", machine().model.name);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t* pci) {
  std::snprintf(pci->busId, sizeof pci->busId, "00000000:%02X:00.0", device->index + 1);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int* major, int* minor) {
  *major = machine().model.major;
  return answer(device, minor, machine().model.minor);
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
  if (index != 2) return NVML_ERROR_NOT_FOUND;
  *migDevice = &(slice = {device->index, true});
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long* energy) {
  if (is_lost(device)) return NVML_ERROR_GPU_IS_LOST;
  if (machine().counter_error != 0) return static_cast<nvmlReturn_t>(machine().counter_error);
  return answer(device, energy, machine().joules() * 1000);
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned* power) {
  return machine().power == "gpu" ? answer(device, power, milliwatts()) : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t device, unsigned* limit) {
  return answer(device, limit,
                (machine().limit != 0 ? machine().limit : machine().model.limit_watts) * 1000);
}

nvmlReturn_t nvmlDeviceGetPowerManagementDefaultLimit(nvmlDevice_t device, unsigned* defaultLimit) {
  return answer(device, defaultLimit, machine().model.limit_watts * 1000);
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int valuesCount,
                                      nvmlFieldValue_t* values) {
  if (is_lost(device)) return NVML_ERROR_GPU_IS_LOST;
  for (int i = 0; i < valuesCount; ++i) values[i].nvmlReturn = fill(values[i]);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t* utilization) {
  if (static_cast<int>(device->index) == machine().mig) return NVML_ERROR_NOT_SUPPORTED;
  return answer(device, utilization,
                is_busy() ? nvmlUtilization_t{90, 40} : nvmlUtilization_t{0, 0});
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t* memory) {
  return answer(device, memory, nvmlMemory_t{80 * kGibibyte, 69 * kGibibyte, 11 * kGibibyte});
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned* clock) {
  return answer(device, clock, type == NVML_CLOCK_MEM ? 2619 : 1200);
}

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned* clock) {
  return answer(device, clock, type == NVML_CLOCK_MEM ? 2619 : machine().model.clock_mhz);
}

nvmlReturn_t nvmlDeviceGetDefaultApplicationsClock(nvmlDevice_t device, nvmlClockType_t clockType,
                                                   unsigned* clockMHz) {
  return nvmlDeviceGetMaxClockInfo(device, clockType, clockMHz);
}

nvmlReturn_t nvmlDeviceGetApplicationsClock(nvmlDevice_t device, nvmlClockType_t clockType,
                                            unsigned* clockMHz) {
  if (clockType != NVML_CLOCK_MEM && machine().set_clock != 0)
    return answer(device, clockMHz, machine().set_clock);
  return nvmlDeviceGetMaxClockInfo(device, clockType, clockMHz);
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
  return answer(device, currLinkGen, is_busy() ? 4 : 1);
}

nvmlReturn_t nvmlDeviceGetMaxPcieLinkWidth(nvmlDevice_t device, unsigned* maxLinkWidth) {
  return answer(device, maxLinkWidth, 16);
}

nvmlReturn_t nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t device, unsigned* currLinkWidth) {
  return answer(device, currLinkWidth, machine().width);
}

nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t device, unsigned* corrRows, unsigned* uncRows,
                                       unsigned* isPending, unsigned* failureOccurred) {
  if (machine().model.major < 8) return NVML_ERROR_NOT_SUPPORTED;
  *corrRows = *uncRows = 0;
  *failureOccurred = machine().repairs / 2;
  return answer(device, isPending, machine().repairs % 2);
}

nvmlReturn_t nvmlDeviceGetRetiredPagesPendingStatus(nvmlDevice_t device,
                                                    nvmlEnableState_t* isPending) {
  return answer(device, isPending,
                machine().repairs == 1 ? NVML_FEATURE_ENABLED : NVML_FEATURE_DISABLED);
}

nvmlReturn_t nvmlDeviceGetPcieThroughput(nvmlDevice_t device, nvmlPcieUtilCounter_t counter,
                                         unsigned* value) {
  usleep(20000);
  return answer(device, value, counter == NVML_PCIE_UTIL_TX_BYTES ? 1000 : 3000);
}

nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t device, nvmlMemoryErrorType_t errorType,
                                         nvmlEccCounterType_t, unsigned long long* eccCounts) {
  const int new_errors = errorType == NVML_MEMORY_ERROR_TYPE_CORRECTED ? 3 : 1;
  return answer(device, eccCounts, 40 + (machine().is_past(machine().ecc_at) ? new_errors : 0));
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v2(nvmlDevice_t device, unsigned* infoCount,
                                                     nvmlProcessInfo_v2_t* infos) {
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
  *set = reinterpret_cast<nvmlEventSet_t>(&xids_sent);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetSupportedEventTypes(nvmlDevice_t device, unsigned long long* eventTypes) {
  return answer(device, eventTypes, nvmlEventTypeXidCriticalError);
}

nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t device, unsigned long long eventTypes,
                                      nvmlEventSet_t) {
  if (eventTypes != nvmlEventTypeXidCriticalError) return NVML_ERROR_NOT_SUPPORTED;
  registered = device;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetWait_v2(nvmlEventSet_t, nvmlEventData_t* data, unsigned) {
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
  return reasons(device, clocksThrottleReasons);
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t,
                                      unsigned* temp) {
  return answer(device, temp, degrees());
}

nvmlReturn_t nvmlDeviceGetViolationStatus(nvmlDevice_t device, nvmlPerfPolicyType_t perfPolicyType,
                                          nvmlViolationTime_t* violTime) {
  const double since =
      perfPolicyType == NVML_PERF_POLICY_POWER ? machine().cap_at : machine().heat_at;
  return answer(device, &violTime->violationTime, nanoseconds_since(since));
}

#else

nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device,
                                                    unsigned long long* clocksEventReasons) {
  return reasons(device, clocksEventReasons);
}

nvmlReturn_t nvmlDeviceGetTemperatureV(nvmlDevice_t device, nvmlTemperature_t* temperature) {
  if (temperature->version != nvmlTemperature_v1) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  return answer(device, &temperature->temperature, degrees());
}

nvmlReturn_t nvmlDeviceGetMarginTemperature(nvmlDevice_t device,
                                            nvmlMarginTemperature_t* marginTempInfo) {
  if (marginTempInfo->version != nvmlMarginTemperature_v1)
    return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  return answer(device, &marginTempInfo->marginTemperature, 85 - static_cast<int>(degrees()));
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t* memory) {
  if (memory->version != nvmlMemory_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  return answer(
      device, memory,
      nvmlMemory_v2_t{memory->version, 80 * kGibibyte, kGibibyte, 69 * kGibibyte, 10 * kGibibyte});
}

nvmlReturn_t nvmlDeviceGetNumGpuCores(nvmlDevice_t device, unsigned* numCores) {
  return answer(device, numCores, machine().model.cores);
}

// Driver 535.54 fills 32-byte records here, so a caller that expects 24 bytes reads wrong PIDs.
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t, unsigned*, nvmlProcessInfo_t*) {
  std::abort();
}

nvmlReturn_t nvmlGpmQueryDeviceSupport(nvmlDevice_t device, nvmlGpmSupport_t* gpmSupport) {
  if (gpmSupport->version != NVML_GPM_SUPPORT_VERSION) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  return answer(device, &gpmSupport->isSupportedDevice, machine().model.has_gpm);
}

nvmlReturn_t nvmlGpmSampleAlloc(nvmlGpmSample_t* gpmSample) {
  static std::array<double, 128> times;
  static size_t used = 0;
  *gpmSample = reinterpret_cast<nvmlGpmSample_t>(&times.at(used++));
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlGpmSampleGet(nvmlDevice_t device, nvmlGpmSample_t gpmSample) {
  return answer(device, reinterpret_cast<double*>(gpmSample), machine().now());
}

nvmlReturn_t nvmlGpmMetricsGet(nvmlGpmMetricsGet_t* metricsGet) {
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
    metric.value = metric.metricId == NVML_GPM_METRIC_ANY_TENSOR_UTIL   ? 62
                   : metric.metricId == NVML_GPM_METRIC_FP32_UTIL       ? 11
                   : metric.metricId == NVML_GPM_METRIC_PCIE_RX_PER_SEC ? 500
                                                                        : 0;
  }
  return NVML_SUCCESS;
}

#endif

}  // extern "C"
