#include "sensors/gpu/drm_cards.hpp"

#include <algorithm>

#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

std::string uevent_value(std::string_view uevent, std::string_view key) {
  for (const std::string_view line : split(uevent, '\n')) {
    if (line.starts_with(key) && line.substr(key.size()).starts_with('=')) {
      return std::string(line.substr(key.size() + 1));
    }
  }
  return "";
}

}  // namespace

std::vector<DrmCard> drm_cards(const Path& sysfs, std::string_view vendor) {
  const Path drm = sysfs / "class/drm";
  std::vector<DrmCard> cards;
  for (const std::string& name : names_in(drm)) {
    // Connectors, such as card0-DP-1, are listed beside the cards.
    if (!name.starts_with("card") || !parse_count(name.substr(4))) continue;
    const Path device = drm / name / "device";
    if (read_attribute(device / "vendor") != vendor) continue;
    const std::vector<std::string> monitors = names_in(device / "hwmon");
    const std::string uevent = read_attribute(device / "uevent").value_or("");
    cards.push_back({device, device / "hwmon" / (monitors.empty() ? "" : monitors[0]),
                     uevent_value(uevent, "PCI_SLOT_NAME"), uevent_value(uevent, "PCI_ID")});
  }
  std::ranges::stable_sort(cards, {}, &DrmCard::pci_address);
  return cards;
}

}  // namespace wattmark
