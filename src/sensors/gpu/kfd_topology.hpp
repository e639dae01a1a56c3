// The devices that ROCm sees. It numbers them in the order of KFD's topology nodes, which on many
// servers is not that of their PCI addresses.
#pragma once

#include <string>
#include <vector>

#include "os/files.hpp"

namespace wattmark {

/// A card, or one partition of an MI300.
struct KfdDevice {
  std::string pci_address;  ///< A partition's number takes the place of the function's.
  std::string uuid;         ///< As ROCR_VISIBLE_DEVICES takes it; empty if it has none.
};

/// Each at the position that is its index to ROCm.
std::vector<KfdDevice> kfd_devices(const Path& sysfs);

}  // namespace wattmark
