#pragma once

#include <memory>

#include "sensors/gpu.hpp"

namespace wattmark {

/// Loads NVML. With no library or no driver, the result simply has no cards.
std::unique_ptr<GpuDriver> open_nvidia();

}  // namespace wattmark
