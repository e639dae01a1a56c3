// How each maker's runtime is told which GPUs to use. None of it needs a driver.
#pragma once

#include "sensors/gpu/gpu_selection.hpp"

namespace wattmark {

using Cards = std::vector<const GpuFacts*>;

/// Each function gets only that maker's cards, which may be none.
struct GpuVendor {
  std::string_view name;
  /// Those that a workload sees. It may set `selection.doubt`.
  Cards (*visible)(const Cards&, const Visibility&, bool has_other_makers, Selection& selection);
  void (*add_variables)(const Cards&, std::string_view request, const Visibility& inherited,
                        Named<std::string>& variables);
  std::vector<std::string> (*container_arguments)(const Cards&, EngineKind);
};

extern const GpuVendor kNvidiaVendor;
extern const GpuVendor kAmdVendor;

/// What CUDA or ROCm counts as one GPU: a card, or a partition of an AMD card.
struct RuntimeDevice {
  const GpuFacts* card = nullptr;  ///< Null if sysfs does not show it.
  std::string uuid;                ///< If it has one besides its card's.
};
using RuntimeDevices = std::vector<RuntimeDevice>;

struct Visible {
  RuntimeDevices devices;
  bool by_number = false;
  std::optional<Diagnostic> not_found;
};

/// As CUDA and ROCm read their lists: numbers count the devices that can be opened, and a bad entry
/// ends the list.
Visible visible(const RuntimeDevices& devices, std::string_view variable,
                const std::optional<std::string>& list);

/// The entries of `list` that name MIG slices of the card, in full where the driver listed them.
std::vector<std::string> slices_named(const GpuFacts& card, std::string_view list);

}  // namespace wattmark
