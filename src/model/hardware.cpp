#include "model/hardware.hpp"

#include <algorithm>
#include <cctype>

namespace wattmark {

std::string plain_pci_address(std::string_view address) {
  constexpr size_t kLength = std::string_view("0000:00:00.0").size();
  std::string plain(address.substr(address.size() - std::min(address.size(), kLength)));
  for (char& c : plain) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return plain;
}

std::vector<std::string> pci_addresses_of(const std::vector<GpuFacts>& gpus) {
  std::vector<std::string> addresses;
  for (const GpuFacts& gpu : gpus) {
    if (!gpu.pci_address.empty()) addresses.push_back(gpu.pci_address);
  }
  return addresses;
}

}  // namespace wattmark
