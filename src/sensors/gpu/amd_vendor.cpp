#include <algorithm>

#include "model/strf.hpp"
#include "os/files.hpp"
#include "sensors/gpu/gpu_vendor.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

RuntimeDevices in_rocm_order(const Cards& cards) {
  RuntimeDevices devices;
  for (const GpuFacts* card : cards) {
    for (size_t i = 0; i < card->rocm_indices.size(); ++i) {
      const auto index = static_cast<size_t>(card->rocm_indices[i]);
      devices.resize(std::max(devices.size(), index + 1));
      devices[index] = {card, i < card->rocm_uuids.size() ? card->rocm_uuids[i] : ""};
    }
  }
  return devices;
}

/// Has a card once for each of its partitions that is visible.
Cards visible_to_rocm(const Cards& cards, const Visibility& visibility, bool has_nvidia,
                      Selection& selection) {
  // HIP reads CUDA's variable too, but beside an NVIDIA card that is meant for the NVIDIA card.
  const bool reads_cudas = !visibility.hip && !has_nvidia;
  const std::optional<std::string>& hip = reads_cudas ? visibility.cuda : visibility.hip;
  const Visible to_rocr = visible(in_rocm_order(cards), "ROCR_VISIBLE_DEVICES", visibility.rocr);
  const Visible to_hip =
      visible(to_rocr.devices, reads_cudas ? "CUDA_VISIBLE_DEVICES" : "HIP_VISIBLE_DEVICES", hip);
  // Slurm gives ROCR_VISIBLE_DEVICES the numbers of NVIDIA cards too.
  const bool is_copy = has_nvidia && visibility.rocr == visibility.cuda;
  if (!selection.doubt && !is_copy) selection.doubt = to_rocr.not_found;
  if (!selection.doubt) selection.doubt = to_hip.not_found;
  Cards chosen = transformed(to_hip.devices, &RuntimeDevice::card);
  // Graphics work can use a card that ROCm does not know.
  for (const GpuFacts* card : cards) {
    if (card->rocm_indices.empty() && !visibility.rocr && !hip) chosen.push_back(card);
  }
  return chosen;
}

void add_rocm_variables(const Cards& cards, std::string_view /*request*/,
                        const Visibility& /*inherited*/, Named<std::string>& variables) {
  std::vector<std::string> rocr;
  std::vector<std::string> hip;
  for (const GpuFacts* gpu : cards) {
    for (const int index : gpu->rocm_indices) {
      // HIP and OpenCL count what ROCR_VISIBLE_DEVICES has left.
      hip.push_back(std::to_string(rocr.size()));
      rocr.push_back(std::to_string(index));
    }
  }
  variables.emplace_back("ROCR_VISIBLE_DEVICES", join(rocr, ","));
  if (hip.empty()) return;
  variables.emplace_back("HIP_VISIBLE_DEVICES", join(hip, ","));
  variables.emplace_back("GPU_DEVICE_ORDINAL", join(hip, ","));
}

std::vector<std::string> amd_arguments(const Cards& cards, EngineKind engine) {
  if (cards.empty()) return {};
  std::vector<std::string> uuids;
  std::vector<std::string> devices;
  for (const GpuFacts* gpu : cards) {
    uuids.push_back(gpu->uuid);
    std::error_code failure;
    const Path node = strf("/dev/dri/by-path/pci-{}-render", gpu->pci_address);
    const Path real = canonical(node, failure);
    devices.push_back("--device=" + (failure ? node : real).string());
  }
  devices.emplace_back("--device=/dev/kfd");
  if (engine != EngineKind::apptainer) return devices;
  // A card with no unique id cannot be named to ROCm.
  if (contains(join(uuids, ","), "AMD-")) return {"--rocm"};
  return {"--rocm", strf("--env=\"ROCR_VISIBLE_DEVICES={}\"", join(uuids, ","))};
}

}  // namespace

const GpuVendor kAmdVendor{"AMD", visible_to_rocm, add_rocm_variables, amd_arguments};

}  // namespace wattmark
