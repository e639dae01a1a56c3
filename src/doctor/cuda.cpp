// Whether CUDA can use the cards that NVML lists. NVML still answers for a card that CUDA has
// dropped, and on a machine whose Fabric Manager is down, so only CUDA itself can tell.

#include "doctor/finding.hpp"
#include "formats/record.hpp"
#include "model/strf.hpp"
#include "os/environment.hpp"
#include "os/filter.hpp"
#include "sensors/gpu_selection.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

using Cards = std::vector<GpuFacts>;

/// Without persistence mode, CUDA takes several seconds to start each card.
constexpr Seconds kCudaTimeout{60};

/// Older drivers show a process one MIG slice and nothing else, so each such card is tried alone.
std::vector<Cards> groups_to_try(const Summary& rest) {
  std::vector<Cards> groups(1);
  for (const GpuSummary& gpu : rest.gpus) {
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
  Command command{.arguments = {tool, "devices", "--backend", "cuda"}};
  std::vector<std::string> addresses;
  for (const GpuFacts& card : cards) {
    if (!card.pci_address.empty()) addresses.push_back(card.pci_address);
  }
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

/// `error` is wattmark-gpu's: a card or "no GPU", the reason in brackets, and then the remedy.
Finding finding_from_error(std::string error, const Cards& cards) {
  if (error.starts_with("error: ")) error.erase(0, error.find(' ') + 1);
  if (error.empty()) error = "wattmark-gpu crashed";
  const bool is_fault = contains(error, "CUDA error") || contains(error, "it lists");
  const bool lacks_software =
      !is_fault && (error.starts_with("no GPU can be used") || contains(error, "Install NVRTC"));
  std::string remedy = "Run wattmark-gpu devices, and look for Xid errors in the kernel log";
  if (const size_t stop = error.rfind("). "); stop != std::string::npos) {
    remedy = error.substr(stop + 3);
    error.resize(stop + 1);
  }
  return {lacks_software ? Finding::Level::advice : Finding::Level::problem, "cuda",
          strf("{}: {}.",
               lacks_software ? "The GPU benchmarks cannot use CUDA, so it was not checked"
                              : "CUDA failed its check",
               with_indices(error, cards)),
          remedy + '.'};
}

}  // namespace

Findings check_cuda(const Summary& rest, std::string_view gpu_request) {
  const std::vector<Cards> groups = groups_to_try(rest);
  if (groups.empty()) return {};
  const std::string tool = own_folder() + "/wattmark-gpu";
  if (!is_present(tool)) {
    return {{Finding::Level::advice, "cuda",
             "wattmark-gpu is not installed, so CUDA was not checked.",
             "Install the whole of wattmark, as deploy/setup.sh does."}};
  }
  const Visibility inherited = Visibility::from_environment();
  Findings found;
  const auto add_once = [&](const Finding& finding) {
    const auto is_same = [&](const Finding& each) { return each.message == finding.message; };
    if (std::none_of(found.begin(), found.end(), is_same)) found.push_back(finding);
  };
  size_t count = 0;
  for (const Cards& cards : groups) {
    Command command = command_to_try(tool, cards);
    // A card that CUDA lacks ends this list and hides the later ones, so it is set only if needed.
    if (inherited.cuda || groups.size() > 1 || cards[0].is_sliced())
      command.environment = visibility_variables(cards, gpu_request, inherited);
    const Answer answer = ask_program(command, kCudaTimeout);
    count += cards.size();
    if (!answer.succeeded) {
      add_once(finding_from_error(last_line(answer.errors), cards));
      // A driver that hangs would take as long again for each of the other cards.
      if (answer.errors.starts_with("it did not finish")) break;
    } else if (const std::string lack = read_json(answer.output)["notes"]["portable_kernel"].text;
               !lack.empty()) {
      add_once({Finding::Level::advice, "cuda", lack,
                "Install cuBLASLt, as deploy/setup.sh does. A V100 needs version 12."});
    }
  }
  if (found.empty()) {
    found.push_back(
        {Finding::Level::fine, "cuda",
         strf("CUDA finds {}, and NVRTC and cuBLASLt are installed.", counted(count, "GPU"))});
  }
  return found;
}

}  // namespace wattmark
