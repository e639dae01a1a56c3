#pragma once

#include <memory>
#include <vector>

#include "os/files.hpp"
#include "sensors/gpu/gpu.hpp"

namespace wattmark {

/// Every maker's driver, with the cards numbered through all of them.
std::vector<std::unique_ptr<GpuDriver>> open_gpu_drivers(const Path& sysfs,
                                                         const AfterCall& after_call);

/// Loads NVML. With no library or no driver, the result simply has no cards. The first call
/// that `after_call` hears of is the one that starts the driver.
std::unique_ptr<GpuDriver> open_nvidia(AfterCall after_call);

/// The amdgpu cards under a sysfs tree, in order of PCI address and numbered from `first_index`.
/// ROCm numbers them otherwise, and each card's facts say how.
std::unique_ptr<GpuDriver> open_amdgpu(const Path& sysfs, int first_index);

}  // namespace wattmark
