#pragma once

#include <memory>

#include "sensors/gpu/gpu.hpp"

namespace wattmark {

/// Loads NVML. With no library or no driver, the result simply has no cards. The first call
/// that `after_call` hears of is the one that starts the driver.
std::unique_ptr<GpuDriver> open_nvidia(AfterCall after_call);

}  // namespace wattmark
