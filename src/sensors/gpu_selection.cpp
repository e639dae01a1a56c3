#include "sensors/gpu_selection.hpp"

#include <algorithm>

#include "model/error.hpp"
#include "os/environment.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

using Cards = std::vector<const GpuFacts*>;

bool is_uuid(std::string_view entry) {
  const std::string lowered = lower_case(entry);
  return entry.size() > 4 && (lowered.starts_with("gpu-") || lowered.starts_with("mig-") ||
                              lowered.starts_with("amd-"));
}

bool starts_uuid(std::string_view entry, const std::string& uuid) {
  return is_uuid(entry) && lower_case(uuid).starts_with(lower_case(entry));
}

bool is_slice_name(std::string_view entry) {
  return lower_case(entry).starts_with("mig-");
}

/// The one card that a UUID, the start of one, or a MIG slice's name stands for.
const GpuFacts* card_named(const Cards& cards, std::string_view entry) {
  // Older drivers name a slice MIG-GPU-<parent's uuid>/<instance>/<instance>.
  if (lower_case(entry).starts_with("mig-gpu-")) entry = entry.substr(4, entry.find('/') - 4);
  const auto matches = [&](const std::string& uuid) { return starts_uuid(entry, uuid); };
  const GpuFacts* found = nullptr;
  for (const GpuFacts* card : cards) {
    if (!matches(card->uuid) && std::none_of(card->slices.begin(), card->slices.end(), matches) &&
        std::none_of(card->rocm_uuids.begin(), card->rocm_uuids.end(), matches))
      continue;
    if (found != nullptr) return nullptr;
    found = card;
  }
  return found;
}

/// The entries of `list` that name MIG slices of the card, in full where the driver listed them.
std::vector<std::string> slices_named(const GpuFacts& card, std::string_view list) {
  std::vector<std::string> names;
  for (const std::string_view entry : split(list, ',')) {
    if (!is_slice_name(entry) || card_named({&card}, entry) == nullptr) continue;
    const auto slice = std::find_if(card.slices.begin(), card.slices.end(),
                                    [&](const auto& uuid) { return starts_uuid(entry, uuid); });
    const std::string name = slice != card.slices.end() ? *slice : std::string(entry);
    if (std::count(names.begin(), names.end(), name) == 0) names.push_back(name);
  }
  return names;
}

/// What CUDA or ROCm counts as one GPU: a card, or a partition of an AMD card.
struct RuntimeDevice {
  const GpuFacts* card = nullptr;  ///< Null if sysfs does not show it.
  std::string uuid;                ///< If it has one besides its card's.
};
using RuntimeDevices = std::vector<RuntimeDevice>;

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

std::optional<size_t> position_named(const RuntimeDevices& devices, std::string_view entry) {
  if (const std::optional<int> number = parse_count(entry)) {
    const auto position = static_cast<size_t>(*number);
    return position < devices.size() ? std::optional(position) : std::nullopt;
  }
  Cards cards;
  for (const RuntimeDevice& device : devices) {
    if (device.card != nullptr && std::count(cards.begin(), cards.end(), device.card) == 0)
      cards.push_back(device.card);
  }
  const GpuFacts* card = card_named(cards, entry);
  std::optional<size_t> position;
  for (size_t i = 0; card != nullptr && i < devices.size(); ++i) {
    if (devices[i].card == card && (!position || starts_uuid(entry, devices[i].uuid))) position = i;
  }
  return position;
}

struct Visible {
  RuntimeDevices devices;
  bool by_number = false;
  std::optional<Notice> not_found;
};

/// As CUDA and ROCm read their lists: numbers count the devices that can be opened, and a bad entry
/// ends the list.
Visible visible(const RuntimeDevices& devices, std::string_view variable,
                const std::optional<std::string>& list) {
  if (!list) return {devices};
  Visible seen;
  std::vector<size_t> positions;
  for (const std::string_view entry : split(*list, ',')) {
    const std::optional<size_t> position = position_named(devices, entry);
    if (!position) {
      // Other entries, such as -1 and Slurm's NoDevFiles, are meant to hide the GPUs.
      if (devices.empty() || !(parse_count(entry) || is_uuid(entry))) break;
      seen.not_found = Notice{
          "gpu_not_found",
          strf("'{}' in {} names no GPU, so it and any later entries are not measured. There {} "
               "to choose from: correct the variable, or use --gpus.",
               entry, variable, devices.size() == 1 ? "is 1" : strf("are {}", devices.size()))};
      break;
    }
    seen.by_number = seen.by_number || parse_count(entry).has_value();
    if (std::count(positions.begin(), positions.end(), *position) > 0) continue;
    positions.push_back(*position);
    seen.devices.push_back(devices[*position]);
  }
  return seen;
}

Cards visible_to_cuda(const Cards& cards, const Visibility& visibility, Selection& selection) {
  RuntimeDevices devices;
  for (const GpuFacts* card : cards) devices.push_back({card});
  const Visible seen = visible(devices, "CUDA_VISIBLE_DEVICES", visibility.cuda);
  selection.doubt = seen.not_found;
  const bool are_unlike = std::any_of(cards.begin(), cards.end(), [&](const GpuFacts* card) {
    return card->name != cards[0]->name;
  });
  if (!selection.doubt && seen.by_number && are_unlike && seen.devices.size() < cards.size() &&
      !visibility.cuda_uses_pci_order) {
    selection.doubt = Notice{"gpu_order",
                             "CUDA numbers unlike GPUs fastest first, so CUDA_VISIBLE_DEVICES may "
                             "mean another card than the one measured. Put UUIDs in it, or set "
                             "CUDA_DEVICE_ORDER=PCI_BUS_ID."};
  }
  Cards chosen;
  for (const RuntimeDevice& device : seen.devices) chosen.push_back(device.card);
  return chosen;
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
  Cards chosen;
  for (const RuntimeDevice& device : to_hip.devices) chosen.push_back(device.card);
  // Graphics work can use a card that ROCm does not know.
  for (const GpuFacts* card : cards) {
    if (card->rocm_indices.empty() && !visibility.rocr && !hip) chosen.push_back(card);
  }
  return chosen;
}

Cards visible_to_workload(const Cards& all, const Visibility& visibility, Selection& selection) {
  Cards nvidia;
  Cards amd;
  for (const GpuFacts* card : all) (card->vendor == "AMD" ? amd : nvidia).push_back(card);
  Cards chosen = visible_to_cuda(nvidia, visibility, selection);
  const Cards chosen_amd = visible_to_rocm(amd, visibility, !nvidia.empty(), selection);
  chosen.insert(chosen.end(), chosen_amd.begin(), chosen_amd.end());
  selection.reason = "CUDA_VISIBLE_DEVICES or its like hides every GPU from the workload";
  return chosen;
}

Cards requested(const Cards& all, std::string_view request) {
  Cards chosen;
  for (const std::string_view entry : split(request, ',')) {
    const GpuFacts* card = card_named(all, entry);
    std::vector<std::string> indices;
    for (const GpuFacts* each : all) {
      if (each->index == parse_count(entry)) card = each;
      indices.push_back(std::to_string(each->index));
    }
    if (card == nullptr) {
      throw Error("gpus: '{}' does not name one GPU. This machine has {}", entry,
                  all.empty() ? "none that can be read" : "GPU " + join(indices, ", "));
    }
    chosen.push_back(card);
  }
  return chosen;
}

}  // namespace

Visibility Visibility::from_environment() {
  return {.cuda = environment_variable("CUDA_VISIBLE_DEVICES"),
          .hip = environment_variable("HIP_VISIBLE_DEVICES"),
          .rocr = environment_variable("ROCR_VISIBLE_DEVICES"),
          .cuda_uses_pci_order = environment_variable("CUDA_DEVICE_ORDER") == "PCI_BUS_ID"};
}

void check_gpu_request(std::string_view request) {
  if (request == "all" || request == "none") return;
  for (const std::string_view entry : split(request, ',')) {
    if (!parse_count(entry) && !is_uuid(entry)) {
      throw Error("'{}' is not a GPU. Give all, none, or indices or UUIDs between commas", entry);
    }
  }
}

Selection select_gpus(const std::vector<GpuFacts>& gpus, std::string_view request,
                      const Visibility& visibility) {
  Cards all;
  for (const GpuFacts& gpu : gpus) all.push_back(&gpu);
  Selection selection;
  Cards chosen;
  if (request.empty()) {
    chosen = visible_to_workload(all, visibility, selection);
  } else if (request != "none") {
    chosen = request == "all" ? all : requested(all, request);
  }
  if (all.empty()) selection.reason = "no GPU was found";
  if (request == "none") selection.reason = "GPUs were left out with --gpus none";
  if (!chosen.empty()) selection.reason.clear();
  const std::string named = strf("{},{}", request, visibility.cuda.value_or(""));
  for (const GpuFacts* card : all) {
    const auto parts = static_cast<size_t>(std::count(chosen.begin(), chosen.end(), card));
    if (parts == 0) continue;
    selection.indices.push_back(card->index);
    // Listing a card's slices can need privileges, so a slice's name is evidence too.
    if (!card->slices.empty() || !slices_named(*card, named).empty() ||
        (request.empty() && parts < card->rocm_indices.size())) {
      selection.sliced.push_back(card->index);
    }
  }
  return selection;
}

std::vector<GpuFacts> with_requested_slices(std::vector<GpuFacts> gpus, std::string_view request) {
  for (GpuFacts& gpu : gpus) {
    if (std::vector<std::string> named = slices_named(gpu, request); !named.empty())
      gpu.slices = std::move(named);
  }
  return gpus;
}

Named<std::string> visibility_variables(const std::vector<GpuFacts>& gpus, std::string_view request,
                                        const Visibility& inherited) {
  std::vector<std::string> cuda;
  std::vector<std::string> rocr;
  std::vector<std::string> hip;
  for (const GpuFacts& gpu : gpus) {
    if (gpu.vendor == "AMD") {
      for (const int index : gpu.rocm_indices) {
        // HIP and OpenCL count what ROCR_VISIBLE_DEVICES has left.
        hip.push_back(std::to_string(rocr.size()));
        rocr.push_back(std::to_string(index));
      }
      continue;
    }
    // Given a card in MIG mode, CUDA takes its first slice, which may be another job's.
    std::vector<std::string> names = slices_named(gpu, request);
    if (names.empty()) names = slices_named(gpu, inherited.cuda.value_or(""));
    if (names.empty()) names = {gpu.uuid};
    cuda.insert(cuda.end(), names.begin(), names.end());
  }
  Named<std::string> variables{{"CUDA_VISIBLE_DEVICES", join(cuda, ",")},
                               {"ROCR_VISIBLE_DEVICES", join(rocr, ",")}};
  if (!hip.empty()) {
    variables.emplace_back("HIP_VISIBLE_DEVICES", join(hip, ","));
    variables.emplace_back("GPU_DEVICE_ORDINAL", join(hip, ","));
  }
  return variables;
}

}  // namespace wattmark
