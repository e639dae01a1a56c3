// The least that a monitor could do: read eight values from each GPU once a second.
#include <nvml.h>
#include <unistd.h>

int main(void) {
  nvmlDevice_t devices[64];
  unsigned count = 0;
  if (nvmlInit_v2() != NVML_SUCCESS || nvmlDeviceGetCount_v2(&count) != NVML_SUCCESS) return 1;
  for (unsigned i = 0; i < count; ++i) nvmlDeviceGetHandleByIndex_v2(i, &devices[i]);
  for (int second = 0; second < 3600; ++second) {
    for (unsigned i = 0; i < count; ++i) {
      unsigned value = 0;
      unsigned long long wide = 0;
      nvmlUtilization_t utilization;
      nvmlMemory_t memory;
      nvmlTemperature_t temperature = {nvmlTemperature_v1, NVML_TEMPERATURE_GPU, 0};
      nvmlDeviceGetTotalEnergyConsumption(devices[i], &wide);
      nvmlDeviceGetPowerUsage(devices[i], &value);
      nvmlDeviceGetUtilizationRates(devices[i], &utilization);
      nvmlDeviceGetMemoryInfo(devices[i], &memory);
      nvmlDeviceGetTemperatureV(devices[i], &temperature);
      nvmlDeviceGetClockInfo(devices[i], NVML_CLOCK_SM, &value);
      nvmlDeviceGetClockInfo(devices[i], NVML_CLOCK_MEM, &value);
      nvmlDeviceGetCurrentClocksEventReasons(devices[i], &wide);
    }
    sleep(1);
  }
  return 0;
}
