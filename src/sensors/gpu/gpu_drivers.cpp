#include "sensors/gpu/gpu_drivers.hpp"

#include <algorithm>

#include "sensors/gpu/intel_gpu.hpp"

namespace wattmark {

std::vector<std::unique_ptr<GpuDriver>> open_gpu_drivers(const Path& sysfs,
                                                         const AfterCall& after_call) {
  std::vector<std::unique_ptr<GpuDriver>> drivers;
  drivers.push_back(open_nvidia(after_call));
  const auto& nvidia = drivers[0]->gpus;
  drivers.push_back(open_amdgpu(sysfs, nvidia.empty() ? 0 : nvidia.back()->facts.index + 1));
  const bool has_gpus = std::ranges::any_of(
      drivers, [](const auto& driver) { return !driver->gpus.empty() || driver->failure; });
  drivers.push_back(open_intel_gpus(sysfs, has_gpus));
  return drivers;
}

}  // namespace wattmark
