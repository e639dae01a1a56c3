// Turns what `nvidia-smi -q -x` printed on a real machine into settings for the stand-in NVML.
#pragma once

#include <string>

#include "os/files.hpp"

namespace wattmark::test {

struct Capture {
  size_t gpus = 0;
  /// For FAKE_NVML. A later setting overrules an earlier one with the same key, such as 0.use=90.
  std::string settings;
};

/// If the capture shows any time at the power cap or slowed by heat, the stand-in's keeps rising.
/// Throws if a value that every card has is missing.
Capture read_capture(const Path& xml);

}  // namespace wattmark::test
