// Whether CUDA can use the cards that NVML lists. NVML still answers for a card that CUDA has
// dropped, and on a machine whose Fabric Manager is down, so only CUDA itself can tell.

#include "diagnose/checks.hpp"
#include "formats/embedded_json.hpp"
#include "formats/own_results.hpp"
#include "model/strf.hpp"
#include "os/environment.hpp"
#include "os/filter.hpp"
#include "sensors/gpu/gpu_selection.hpp"

namespace wattmark {
namespace {

using Cards = std::vector<GpuFacts>;

/// Without persistence mode, CUDA takes several seconds to start each card.
constexpr Seconds kCudaTimeout{60};

/// Older drivers show a process one MIG slice and nothing else, so each such card is tried alone.
std::vector<Cards> groups_to_try(const Summary& idle) {
  std::vector<Cards> groups(1);
  for (const GpuSummary& gpu : idle.gpus) {
    if (gpu.facts.vendor != "NVIDIA" || gpu.lost) continue;
    if (gpu.facts.is_sliced()) {
      groups.push_back({gpu.facts});
    } else {
      groups[0].push_back(gpu.facts);
    }
  }
  std::erase_if(groups, [](const Cards& cards) { return cards.empty(); });
  return groups;
}

Command command_to_try(const std::string& tool, const Cards& cards) {
  Command command{.arguments = {tool, "devices", "--backend", "cuda", "--explain"}};
  const std::vector<std::string> addresses = pci_addresses_of(cards);
  if (!addresses.empty()) command.arguments.push_back("--only=" + join(addresses, ","));
  return command;
}

/// wattmark-gpu knows a card by its address, and the other findings by its index.
std::string with_indices(std::string text, const Cards& cards) {
  for (const GpuFacts& card : cards) {
    const std::string name = "GPU " + card.pci_address;
    if (const size_t at = text.find(name); !card.pci_address.empty() && at != std::string::npos)
      text.replace(at, name.size(), strf("GPU {} at {}", card.index, card.pci_address));
  }
  return text;
}

Diagnostics findings_of_failure(const ProgramResult& answer, const Cards& cards) {
  Diagnostics found;
  for (const Record& result : json_objects_in(answer.output, "\"wattmark_gpu\"")) {
    for (const Record& obstacle : result["obstacles"].children) {
      const bool is_fault = obstacle["kind"].text == "fault";
      const std::string fact =
          strf("{}: {}.",
               is_fault ? "CUDA failed its check"
                        : "The GPU benchmarks cannot use CUDA, so it was not checked",
               with_indices(obstacle["reason"].text, cards));
      found.push_back(Diagnostic(check::kCuda, fact, obstacle["remedy"].text + '.')
                          .as(is_fault ? Severity::problem : Severity::advice));
    }
  }
  if (!found.empty()) return found;
  const std::string error = wattmark_gpu_error(answer.errors);
  return {{check::kCuda,
           strf("CUDA failed its check: {}.", error.empty() ? "wattmark-gpu crashed" : error),
           "Run wattmark-gpu devices, and look for Xid errors in the kernel log."}};
}

}  // namespace

Diagnostics check_cuda(const Summary& idle, std::string_view gpu_request) {
  const std::vector<Cards> groups = groups_to_try(idle);
  if (groups.empty()) return {};
  const std::string tool = own_folder() + "/wattmark-gpu";
  if (!is_present(tool)) {
    return {Diagnostic(check::kCuda, "wattmark-gpu is not installed, so CUDA was not checked.",
                       "Install the whole of wattmark, as deploy/setup.sh does.")
                .as(Severity::advice)};
  }
  const Visibility inherited = Visibility::from_environment();
  Diagnostics found;
  const auto add_once = [&](const Diagnostic& finding) {
    const auto is_same = [&](const Diagnostic& each) {
      return each.message() == finding.message();
    };
    if (std::ranges::none_of(found, is_same)) found.push_back(finding);
  };
  size_t count = 0;
  for (const Cards& cards : groups) {
    Command command = command_to_try(tool, cards);
    // CUDA_VISIBLE_DEVICES is set only if needed, since CUDA ignores every card in it that follows
    // one that it cannot find.
    if (inherited.cuda || groups.size() > 1 || cards[0].is_sliced())
      command.environment = visibility_variables(cards, gpu_request, inherited);
    const ProgramResult answer = run_program(command, kCudaTimeout);
    count += cards.size();
    if (!answer.succeeded) {
      for (const Diagnostic& finding : findings_of_failure(answer, cards)) add_once(finding);
      // A driver that hangs would take as long again for each of the other cards.
      if (answer.timed_out) break;
    } else if (const std::string missing =
                   read_json(answer.output)["notes"]["portable_kernel"].text;
               !missing.empty()) {
      add_once(Diagnostic(check::kCuda, missing,
                          "Install cuBLASLt, as deploy/setup.sh does. A V100 needs version 12.")
                   .as(Severity::advice));
    }
  }
  if (found.empty()) {
    found.push_back(
        Diagnostic(check::kCuda, strf("CUDA finds {}, and NVRTC and cuBLASLt are installed.",
                                      counted(count, "GPU")))
            .as(Severity::fine));
  }
  return found;
}

}  // namespace wattmark
