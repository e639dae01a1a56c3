#include "model/device.hpp"

#include <algorithm>

#include "model/strf.hpp"

namespace wattmark {

Watts limit_of_sensor(Watts limit, const GpuFacts& gpu) {
  // NVIDIA's figure for a Grace CPU with its memory.
  constexpr Watts kGraceCpu{500};
  if (gpu.power_scope != PowerScope::module) return limit;
  return limit * gpu.sensor_gpus.value_or(1) + kGraceCpu;
}

Device device_of(const GpuFacts& gpu) {
  // A lowered limit may be raised during the run, and cards overshoot theirs.
  const Watts limit =
      std::max(gpu.power_limit.value_or(Watts(2000)), gpu.default_power_limit.value_or(Watts(0)));
  return {.kind = DeviceKind::gpu,
          .id = strf("GPU {}", gpu.index),
          .vendor = gpu.vendor,
          .stepped_up_to = limit_of_sensor(limit, gpu) * 2};
}

std::vector<Device> parts_of_energy(const std::vector<GpuFacts>& gpus, bool cpu_is_measured) {
  std::vector<Device> parts;
  Device cpu{.kind = DeviceKind::package, .id = "CPU"};
  for (const GpuFacts& gpu : gpus) {
    Device& part = parts.emplace_back(device_of(gpu));
    const auto first = std::ranges::find(gpus, gpu.sensor, &GpuFacts::sensor);
    if (!gpu.sensor.empty() && &*first != &gpu) part.inside = device_of(*first).id;
    // Both sensors of an APU cover all of it, and RAPL is the better one.
    if (gpu.power_scope == PowerScope::apu && cpu_is_measured) {
      part.inside = cpu.id;
    } else if (gpu.power_scope != PowerScope::gpu) {
      cpu.inside = part.id;
    }
  }
  parts.push_back(cpu);
  return parts;
}

}  // namespace wattmark
