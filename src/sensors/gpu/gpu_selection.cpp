#include "sensors/gpu/gpu_selection.hpp"

#include <algorithm>

#include "model/error.hpp"
#include "os/environment.hpp"
#include "sensors/gpu/gpu_vendor.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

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
    if (!matches(card->uuid) && std::ranges::none_of(card->slices, matches) &&
        std::ranges::none_of(card->rocm_uuids, matches))
      continue;
    if (found != nullptr) return nullptr;
    found = card;
  }
  return found;
}

std::optional<size_t> position_named(const RuntimeDevices& devices, std::string_view entry) {
  if (const std::optional<int> number = parse_count(entry)) {
    const auto position = static_cast<size_t>(*number);
    return position < devices.size() ? std::optional(position) : std::nullopt;
  }
  Cards cards;
  for (const RuntimeDevice& device : devices) {
    if (device.card != nullptr && !is_in(device.card, cards)) cards.push_back(device.card);
  }
  const GpuFacts* card = card_named(cards, entry);
  std::optional<size_t> position;
  for (size_t i = 0; card != nullptr && i < devices.size(); ++i) {
    if (devices[i].card == card && (!position || starts_uuid(entry, devices[i].uuid))) position = i;
  }
  return position;
}

constexpr std::array kVendors{&kNvidiaVendor, &kAmdVendor};

/// A card whose maker is not known is taken as the first vendor's.
Cards cards_of(const GpuVendor* vendor, const std::vector<GpuFacts>& gpus) {
  Cards cards;
  for (const GpuFacts& gpu : gpus) {
    if (gpu.vendor.empty() ? vendor == kVendors[0] : gpu.vendor == vendor->name)
      cards.push_back(&gpu);
  }
  return cards;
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

std::vector<std::string> slices_named(const GpuFacts& card, std::string_view list) {
  std::vector<std::string> names;
  for (const std::string_view entry : split(list, ',')) {
    if (!is_slice_name(entry) || card_named({&card}, entry) == nullptr) continue;
    const auto slice = std::ranges::find_if(
        card.slices, [&](const auto& uuid) { return starts_uuid(entry, uuid); });
    const std::string name = slice != card.slices.end() ? *slice : std::string(entry);
    if (!is_in(name, names)) names.push_back(name);
  }
  return names;
}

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
      seen.not_found =
          Diagnostic{code::kGpuNotFound,
                     strf("'{}' in {} names no GPU, so it and any later entries are not measured.",
                          entry, variable),
                     strf("There {} to choose from: correct the variable, or use --gpus.",
                          devices.size() == 1 ? "is 1" : strf("are {}", devices.size()))};
      break;
    }
    seen.by_number = seen.by_number || parse_count(entry).has_value();
    if (is_in(*position, positions)) continue;
    positions.push_back(*position);
    seen.devices.push_back(devices[*position]);
  }
  return seen;
}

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
  const Cards all = transformed(gpus, [](const GpuFacts& gpu) { return &gpu; });
  Selection selection;
  Cards chosen;
  if (request.empty()) {
    for (const GpuVendor* vendor : kVendors) {
      const Cards own = cards_of(vendor, gpus);
      append(chosen, vendor->visible(own, visibility, own.size() < all.size(), selection));
    }
    selection.reason = "CUDA_VISIBLE_DEVICES or its like hides every GPU from the workload";
  } else if (request != "none") {
    chosen = request == "all" ? all : requested(all, request);
  }
  if (all.empty()) selection.reason = "no GPU was found";
  if (request == "none") selection.reason = "GPUs were left out with --gpus none";
  if (!chosen.empty()) selection.reason.clear();
  const std::string named = strf("{},{}", request, visibility.cuda.value_or(""));
  for (const GpuFacts* card : all) {
    const auto parts = static_cast<size_t>(std::ranges::count(chosen, card));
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
  Named<std::string> variables;
  for (const GpuVendor* vendor : kVendors)
    vendor->add_variables(cards_of(vendor, gpus), request, inherited, variables);
  return variables;
}

std::vector<std::string> container_arguments(const std::vector<GpuFacts>& gpus, EngineKind engine) {
  std::vector<std::string> arguments;
  for (const GpuVendor* vendor : kVendors)
    append(arguments, vendor->container_arguments(cards_of(vendor, gpus), engine));
  return arguments;
}

}  // namespace wattmark
