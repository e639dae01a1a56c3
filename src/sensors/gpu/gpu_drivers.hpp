#pragma once

#include <memory>
#include <vector>

#include "os/files.hpp"
#include "sensors/gpu/gpu.hpp"

namespace wattmark {

/// Every maker's driver, with the cards numbered through all of them.
std::vector<std::unique_ptr<GpuDriver>> open_gpu_drivers(const Path& sysfs,
                                                         const AfterCall& after_call);

}  // namespace wattmark
