#include "sensors/gpu_drivers.hpp"

#include "sensors/amdgpu.hpp"
#include "sensors/nvidia.hpp"

namespace wattmark {

std::vector<std::unique_ptr<GpuDriver>> open_gpu_drivers(const Path& sysfs,
                                                         const AfterCall& after_call) {
  std::vector<std::unique_ptr<GpuDriver>> drivers;
  drivers.push_back(open_nvidia(after_call));
  const auto& nvidia = drivers[0]->gpus;
  drivers.push_back(open_amdgpu(sysfs, nvidia.empty() ? 0 : nvidia.back()->facts.index + 1));
  return drivers;
}

}  // namespace wattmark
