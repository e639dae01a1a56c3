// The graphics cards that sysfs lists under class/drm, whoever made them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "os/files.hpp"

namespace wattmark {

struct DrmCard {
  Path device;              ///< Its folder.
  Path hwmon;               ///< The folder of its sensors, which need not exist.
  std::string pci_address;  ///< This and the next are empty if they are not known.
  std::string pci_id;       ///< Of the vendor and the device, as in 1002:740C.
};

/// In order of PCI address. `vendor` is as in "0x1002".
std::vector<DrmCard> drm_cards(const Path& sysfs, std::string_view vendor);

}  // namespace wattmark
