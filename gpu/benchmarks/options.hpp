#pragma once

#include <string>
#include <vector>

#include "device/device.hpp"

namespace wattmark::gpu {

/// A zero or an empty list leaves the choice to the device.
struct Options {
  Seconds time{2};  ///< Of each timed phase.
  std::vector<Precision> precisions;
  unsigned order = 0;
  size_t buffer = 0;
  unsigned items = 0;
  unsigned rounds = 0;
  std::vector<unsigned> images;  ///< Channels, times, and how many.
  double memory_share = 0.9;
  bool is_portable = false;
  bool has_gpu_shape = false;  ///< Even on a CPU, so that tests can run what a GPU would.
  unsigned width = 0;
  std::vector<unsigned> tile;  ///< ACROSS, DOWN, ROWS, VECTORS and DEPTH of kernels/gemm.cl.

  bool shapes_for_cpu(const Device& device) const { return device.facts.is_cpu && !has_gpu_shape; }

  /// How many numbers of that size a kernel takes at once. `gpu_bytes` is what suits a GPU.
  unsigned width_for(const Device& device, unsigned size, unsigned gpu_bytes) const {
    if (width != 0) return width;
    return std::max(1U, (shapes_for_cpu(device) ? device.facts.float_width * 4 : gpu_bytes) / size);
  }
};

}  // namespace wattmark::gpu
