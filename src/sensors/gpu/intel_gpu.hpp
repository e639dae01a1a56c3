// Intel's discrete GPUs are found, so that a run can say that its total lacks them, but not read:
// their counter covers the board on some models and only the chip on others.
#pragma once

#include <memory>
#include <string>

#include "os/files.hpp"
#include "sensors/gpu/gpu.hpp"

namespace wattmark {

inline constexpr const char* kIntel = "Intel";

/// A sentence that names them, with no full stop. Empty if there are none.
std::string unmeasured_intel_gpus(const Path& sysfs);

/// A driver with no cards to read. If Intel's are the only GPUs, the job is taken to use them and
/// the total is partial. Beside another maker's they get a note.
std::unique_ptr<GpuDriver> open_intel_gpus(const Path& sysfs, bool has_other_gpus);

}  // namespace wattmark
