// Chooses the devices to run on, and accounts for every GPU that was asked for and is not among
// them: a card that drops out unnoticed would pass its tests.
#pragma once

#include "device/backends.hpp"

namespace wattmark::gpu {

struct Discovery {
  Devices devices;
  /// Names the GPUs that were asked for and cannot be used, with the reason and the remedy.
  std::string failure;
  /// The same for those that CUDA lists, if none was asked for by name.
  std::string left_out;
  std::vector<Obstacle> obstacles;  ///< The sentences of `failure`, for `wattmark doctor`.
};

class NoUsableGpu : public Unsupported {
 public:
  explicit NoUsableGpu(Obstacle why)
      : Unsupported("{}. {}", why.reason, why.remedy), obstacle(std::move(why)) {}

  Obstacle obstacle;
};

/// GPUs through CUDA where it can compile, and otherwise through OpenCL. `only` lists PCI addresses
/// and the UUIDs of cards or MIG slices. Throws `Unsupported` if there is no GPU to use, unless one
/// in `only` is broken, which is a failure.
Discovery find_gpus(const std::string& backend, const std::vector<std::string>& only);

/// OpenCL's first. Throws `Unsupported` if there is none.
Discovery find_cpu(const std::string& backend);

}  // namespace wattmark::gpu
