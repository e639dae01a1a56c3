#pragma once

#include <memory>

#include "os/files.hpp"
#include "sensors/gpu/gpu.hpp"

namespace wattmark {

/// The amdgpu cards under a sysfs tree, in order of PCI address and numbered from `first_index`.
/// ROCm numbers them otherwise, and each card's facts say how.
std::unique_ptr<GpuDriver> open_amdgpu(const Path& sysfs, int first_index);

}  // namespace wattmark
