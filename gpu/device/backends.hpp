// The devices that CUDA and OpenCL each offer, and why they offer no more.
#pragma once

#include "device/device.hpp"

namespace wattmark::gpu {

/// Why a back end, or one of its GPUs, cannot be used.
struct Obstacle {
  std::string reason;
  std::string remedy;
  bool is_fault = false;  ///< Something is broken, as opposed to not installed.
  bool is_cuda_error = false;
};

struct UnusableGpu {
  DeviceFacts facts;  ///< As many as could be read.
  Obstacle obstacle;
};

struct Backend {
  Devices devices;
  std::vector<UnusableGpu> unusable;
  std::optional<Obstacle> obstacle;  ///< If it did not start at all.
};

/// Neither takes any of a device's memory until it is used.
Backend open_cuda();
Backend open_opencl();

/// Sixteen bytes as NVML spells them, after a prefix of "GPU" or "MIG".
std::string uuid_text(std::string prefix, const unsigned char* bytes);

}  // namespace wattmark::gpu
