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

/// The one card that a UUID, the start of one, or a MIG slice's name stands for.
const GpuFacts* card_named(const Cards& cards, std::string_view entry) {
  if (!is_uuid(entry)) return nullptr;
  std::string wanted = lower_case(entry);
  // Older drivers name a slice MIG-GPU-<parent's uuid>/<instance>/<instance>.
  if (wanted.starts_with("mig-gpu-")) wanted = wanted.substr(4, wanted.find('/') - 4);
  const auto matches = [&](const std::string& uuid) {
    return lower_case(uuid).starts_with(wanted);
  };
  const GpuFacts* found = nullptr;
  for (const GpuFacts* card : cards) {
    if (!matches(card->uuid) && std::none_of(card->slices.begin(), card->slices.end(), matches))
      continue;
    if (found != nullptr) return nullptr;
    found = card;
  }
  return found;
}

/// As CUDA reads its list: numbers count the cards that can be opened, and a bad entry ends it.
Cards visible(const Cards& cards, const std::optional<std::string>& list, bool& by_number) {
  if (!list) return cards;
  Cards seen;
  for (const std::string_view entry : split(*list, ',')) {
    const std::optional<int> position = parse_count(entry);
    const GpuFacts* card = position && static_cast<size_t>(*position) < cards.size()
                               ? cards[*position]
                               : card_named(cards, entry);
    if (card == nullptr) break;
    by_number = by_number || position.has_value();
    if (std::find(seen.begin(), seen.end(), card) == seen.end()) seen.push_back(card);
  }
  return seen;
}

Cards visible_to_workload(const Cards& all, const Visibility& visibility, Selection& selection) {
  Cards nvidia;
  Cards amd;
  for (const GpuFacts* card : all) (card->vendor == "AMD" ? amd : nvidia).push_back(card);
  bool by_number = false;
  Cards chosen = visible(nvidia, visibility.cuda, by_number);
  const bool are_unlike = std::any_of(nvidia.begin(), nvidia.end(), [&](const GpuFacts* card) {
    return card->name != nvidia[0]->name;
  });
  if (by_number && are_unlike && chosen.size() < nvidia.size() && !visibility.cuda_uses_pci_order) {
    selection.doubt = Notice{"gpu_order",
                             "CUDA numbers unlike GPUs fastest first, so CUDA_VISIBLE_DEVICES may "
                             "mean another card than the one measured. Put UUIDs in it, or set "
                             "CUDA_DEVICE_ORDER=PCI_BUS_ID."};
  }
  // HIP reads CUDA's variable too, but beside an NVIDIA card that is meant for the NVIDIA card.
  const auto& hip = visibility.hip || !nvidia.empty() ? visibility.hip : visibility.cuda;
  const Cards chosen_amd = visible(visible(amd, visibility.rocr, by_number), hip, by_number);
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
  const std::vector<std::string_view> entries = split(named, ',');
  for (const GpuFacts* card : all) {
    if (std::find(chosen.begin(), chosen.end(), card) == chosen.end()) continue;
    selection.indices.push_back(card->index);
    // Listing a card's slices can need privileges, so a slice's name is evidence too.
    const auto is_its_slice = [&](std::string_view entry) {
      return entry.starts_with("MIG-") && card_named(all, entry) == card;
    };
    if (!card->slices.empty() || std::any_of(entries.begin(), entries.end(), is_its_slice)) {
      selection.sliced.push_back(card->index);
    }
  }
  return selection;
}

}  // namespace wattmark
