#include "device/device.hpp"
#include "text/words.hpp"

namespace wattmark::gpu {
namespace {

/// Drivers differ in letter case, and in the digits of the domain.
std::string plain_address(std::string_view address) {
  constexpr size_t kLength = std::string_view("0000:00:00.0").size();
  return lower_case(address.substr(address.size() - std::min(address.size(), kLength)));
}

}  // namespace

std::string uuid_text(const unsigned char* bytes) {
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i)
    text += strf("{}{:02x}", i == 0 || i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", bytes[i]);
  return text;
}

Devices find_devices(bool wants_cpu, const std::string& backend,
                     const std::vector<std::string>& only) {
  std::string cuda_trouble;
  std::string opencl_trouble;
  Devices found = wants_cpu || backend == "opencl" ? Devices() : cuda_devices(cuda_trouble);
  const auto is_found = [&](const std::string& address) {
    return std::any_of(found.begin(), found.end(), [&](const auto& device) {
      return plain_address(device->facts.pci_address) == plain_address(address);
    });
  };
  const bool has_cuda = !found.empty();
  const bool is_complete =
      has_cuda && cuda_trouble.empty() && std::all_of(only.begin(), only.end(), is_found);
  for (auto& device :
       backend == "cuda" || is_complete ? Devices() : opencl_devices(opencl_trouble)) {
    const DeviceFacts& facts = device->facts;
    const bool is_twin =
        has_cuda && facts.is_nvidia && (facts.pci_address.empty() || is_found(facts.pci_address));
    if (facts.is_cpu == wants_cpu && !is_twin && !(wants_cpu && !found.empty()))
      found.push_back(std::move(device));
  }
  std::erase_if(found, [&](const auto& device) {
    const std::string& address = device->facts.pci_address;
    const auto is_it = [&](const std::string& each) {
      return plain_address(each) == plain_address(address);
    };
    return !wants_cpu && !only.empty() && !address.empty() &&
           std::none_of(only.begin(), only.end(), is_it);
  });
  if (!found.empty()) return found;
  if (wants_cpu) {
    throw Unsupported("OpenCL has no CPU device{}: sudo apt-get install pocl-opencl-icd",
                      opencl_trouble.empty() ? "" : strf(" ({})", opencl_trouble));
  }
  std::vector<std::string> reasons;
  if (backend != "opencl")
    reasons.push_back("CUDA: " + (cuda_trouble.empty() ? "no such GPU" : cuda_trouble));
  if (backend != "cuda")
    reasons.push_back("OpenCL: " + (opencl_trouble.empty() ? "no such GPU" : opencl_trouble));
  throw Unsupported("no GPU can be used ({})", join(reasons, "; "));
}

}  // namespace wattmark::gpu
