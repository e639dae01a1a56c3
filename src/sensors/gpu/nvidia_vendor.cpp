#include <algorithm>

#include "model/strf.hpp"
#include "sensors/gpu/gpu_vendor.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

Cards visible_to_cuda(const Cards& cards, const Visibility& visibility, bool /*has_other_makers*/,
                      Selection& selection) {
  const auto devices = transformed(cards, [](const GpuFacts* card) { return RuntimeDevice{card}; });
  const Visible seen = visible(devices, "CUDA_VISIBLE_DEVICES", visibility.cuda);
  selection.doubt = seen.not_found;
  const bool are_unlike = std::ranges::any_of(
      cards, [&](const GpuFacts* card) { return card->name != cards[0]->name; });
  if (!selection.doubt && seen.by_number && are_unlike && seen.devices.size() < cards.size() &&
      !visibility.cuda_uses_pci_order) {
    selection.doubt = Diagnostic{code::kGpuOrder,
                                 "CUDA numbers unlike GPUs fastest first, so CUDA_VISIBLE_DEVICES "
                                 "may mean another card than the one measured.",
                                 "Put UUIDs in it, or set CUDA_DEVICE_ORDER=PCI_BUS_ID."};
  }
  return transformed(seen.devices, &RuntimeDevice::card);
}

void add_cuda_variables(const Cards& cards, std::string_view request, const Visibility& inherited,
                        Named<std::string>& variables) {
  std::vector<std::string> all;
  for (const GpuFacts* gpu : cards) {
    // Given a card in MIG mode, CUDA takes its first slice, which may be another job's.
    std::vector<std::string> names = slices_named(*gpu, request);
    if (names.empty()) names = slices_named(*gpu, inherited.cuda.value_or(""));
    all.push_back(names.empty() ? gpu->uuid : join(names, ","));
  }
  variables.emplace_back("CUDA_VISIBLE_DEVICES", join(all, ","));
}

std::vector<std::string> nvidia_arguments(const Cards& cards, EngineKind engine) {
  const std::string inherited = Visibility::from_environment().cuda.value_or("");
  std::vector<std::string> devices;
  for (const GpuFacts* gpu : cards) {
    // Of a card that is split by MIG, the instances that the job may use.
    std::vector<std::string> slices = gpu->slices;
    std::erase_if(slices, [&](const std::string& slice) { return !contains(inherited, slice); });
    if (slices.empty()) slices = gpu->slices;
    if (slices.empty()) slices = {gpu->uuid};
    append(devices, slices);
  }
  const std::string list = join(devices, ",");
  if (engine == EngineKind::apptainer) {
    // It shows every card or none, so CUDA is told which to use.
    if (devices.empty()) return {};
    return {"--nv", strf("--env=\"CUDA_VISIBLE_DEVICES={}\"", list)};
  }
  // NVIDIA's images ask for all cards, and get them where NVIDIA's runtime is the default.
  const std::string no_others = "--env=NVIDIA_VISIBLE_DEVICES=void";
  if (devices.empty()) return {no_others};
  if (engine == EngineKind::docker) return {"--gpus", strf("\"device={}\"", list)};
  for (std::string& device : devices) device.insert(0, "--device=nvidia.com/gpu=");
  append(devices, {"--security-opt=label=disable", no_others});
  return devices;
}

}  // namespace

const GpuVendor kNvidiaVendor{"NVIDIA", visible_to_cuda, add_cuda_variables, nvidia_arguments};

}  // namespace wattmark
