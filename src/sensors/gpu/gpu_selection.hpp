// Which of a machine's GPUs a run is charged for.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/event.hpp"

namespace wattmark {

/// The variables by which CUDA and ROCm hide GPUs from a workload.
struct Visibility {
  std::optional<std::string> cuda;
  std::optional<std::string> hip;
  std::optional<std::string> rocr;
  bool cuda_uses_pci_order = false;

  static Visibility from_environment();
};

struct Selection {
  std::vector<int> indices;  ///< Rising.
  std::vector<int> sliced;   ///< Those of which the workload has a MIG slice or a partition only.
  std::string reason;        ///< Why there are none.
  std::optional<Diagnostic> doubt;
};

/// Throws if `request` is not of the form that `--gpus` takes. Needs no driver.
void check_gpu_request(std::string_view request);

/// An empty `request` selects what the workload can see. Throws if it names a GPU that is not
/// there.
Selection select_gpus(const std::vector<GpuFacts>& gpus, std::string_view request,
                      const Visibility& visibility);

/// Leaves each card only the MIG slices that `request` names, if it names any.
std::vector<GpuFacts> with_requested_slices(std::vector<GpuFacts> gpus, std::string_view request);

/// The variables that show a tool exactly these GPUs, whatever `inherited` showed it. They were
/// selected by `request`.
Named<std::string> visibility_variables(const std::vector<GpuFacts>& gpus, std::string_view request,
                                        const Visibility& inherited);

enum class EngineKind { docker, podman, apptainer };

/// The arguments that give a container these GPUs and no others.
std::vector<std::string> container_arguments(const std::vector<GpuFacts>& gpus, EngineKind engine);

}  // namespace wattmark
