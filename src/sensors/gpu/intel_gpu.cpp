#include "sensors/gpu/intel_gpu.hpp"

#include "model/strf.hpp"
#include "sensors/gpu/drm_cards.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// i915 and xe give sensors only to a discrete card. A built-in one is on bus 0, and RAPL counts
/// it.
bool is_discrete(const DrmCard& card) {
  return is_folder(card.hwmon) ||
         (!card.pci_address.empty() && !contains(card.pci_address, ":00:"));
}

class IntelDriver : public GpuDriver {
 public:
  IntelDriver(const Path& sysfs, bool has_other_gpus) {
    const std::string unmeasured = unmeasured_intel_gpus(sysfs);
    if (unmeasured.empty()) return;
    if (has_other_gpus) {
      add_news(Diagnostic(code::kGpuUnsupported, unmeasured + '.'));
    } else {
      failure = {kIntel, unmeasured, "If the job uses no GPU, add --gpus none"};
    }
  }

  void watch(const std::vector<Gpu*>& /*chosen*/, Seconds /*interval*/) override {}
};

}  // namespace

std::string unmeasured_intel_gpus(const Path& sysfs) {
  std::vector<std::string> places;
  for (const DrmCard& card : drm_cards(sysfs, "0x8086")) {
    if (!is_discrete(card)) continue;
    places.push_back(card.pci_address.empty() ? card.device.parent_path().filename().string()
                                              : card.pci_address);
  }
  if (places.empty()) return "";
  const bool is_one = places.size() == 1;
  return strf("The Intel {} at {} {} not measured, since wattmark reads only NVIDIA and AMD cards",
              is_one ? "GPU" : "GPUs", join(places, ", "), is_one ? "is" : "are");
}

std::unique_ptr<GpuDriver> open_intel_gpus(const Path& sysfs, bool has_other_gpus) {
  return std::make_unique<IntelDriver>(sysfs, has_other_gpus);
}

}  // namespace wattmark
