#include "doctor/finding.hpp"
#include "formats/record.hpp"
#include "model/strf.hpp"
#include "os/environment.hpp"
#include "os/filter.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

using Level = Finding::Level;

/// An idle data centre card is at 25 to 45 C.
constexpr double kWarmAtRest = 60;

double value_of(const Results& results, std::string_view name) {
  const Metric* metric = results[name];
  return metric != nullptr ? metric->value : 0;
}

void check_gpu(const GpuSummary& gpu, Findings& found) {
  const GpuFacts& facts = gpu.facts;
  const Results& results = gpu.results;
  const size_t before = found.size();
  const auto add = [&](const char* check, const std::string& words, const std::string& remedy,
                       Level level = Level::problem) {
    found.push_back({level, check, strf("GPU {} {}.", facts.index, words), remedy});
  };
  const double use = value_of(results, "gpu_utilization_mean");
  if (use >= 5 || !gpu.strangers.empty())
    add("gpu_busy",
        strf("is {:.0f}% busy{}", use,
             gpu.strangers.empty()
                 ? ""
                 : strf(", with {} (PID {})", gpu.strangers[0].name, gpu.strangers[0].pid)),
        "Stop that work, or wait for it.");
  const double heat = value_of(results, "gpu_temperature_max");
  const bool is_slowed = value_of(results, "gpu_throttled_heat_time") > 0;
  if (is_slowed || (use < 5 && heat >= kWarmAtRest))
    add("gpu_hot", strf("is at {:.0f} C{}", heat, is_slowed ? ", and slowed by heat" : " at rest"),
        "Let it cool. If it stays hot, check its fans and airflow.");
  if (value_of(results, "gpu_throttled_brake_time") > 0)
    add("gpu_braked", "has its power brake on", "Check the power supplies and cables.");
  if (const auto usual = facts.default_power_limit;
      usual && facts.power_limit && *facts.power_limit < *usual)
    add("gpu_power_limit",
        strf("is limited to {:.0f} W of its usual {:.0f} W", facts.power_limit->value,
             usual->value),
        strf("If that is not meant: sudo nvidia-smi -i {} -pl {:.0f}", facts.index, usual->value));
  if (facts.clocks_set_by_hand)
    add("gpu_clocks_set", "is held at set clocks",
        strf("If that is not meant: sudo nvidia-smi -i {0} -rac; sudo nvidia-smi -i {0} -rgc",
             facts.index));
  // An idle link drops to a lower generation, but most keep their lanes.
  if (const double width = value_of(results, "gpu_pcie_width_max");
      width > 0 && width < facts.max_pcie_width.value_or(0))
    add("pcie_narrow",
        strf("has a PCIe link of x{}, and could have x{}", width, facts.max_pcie_width.value_or(0)),
        "Confirm it under load with wattmark bench gpu-transfer. Then reseat the card, or check "
        "its slot and riser.");
  if (facts.repairs == "pending")
    add("memory_repairs", "has memory repairs pending",
        "Reset the GPU or reboot, so that they take effect.");
  if (facts.repairs == "failed")
    add("memory_repairs", "failed to repair its memory", "Have the card replaced.");
  if (!gpu.faults.empty() || gpu.lost || value_of(results, "gpu_ecc_uncorrected") > 0)
    add("gpu_fault", "reported a fault while at rest", "Look for Xid errors in the kernel log.");
  if (const std::string* reason = find(results.absent, "gpu_energy"))
    add("gpu_sensor", "gives no energy: " + *reason, "Check that nvidia-smi shows its power.",
        Level::advice);
  if (found.size() == before)
    add("gpu", strf("({}) is idle and sound", facts.name), "", Level::fine);
}

bool has_nvidia_card(const Path& sysfs) {
  const Path bus = sysfs / "bus/pci/devices";
  const std::vector<std::string> devices = names_in(bus);
  return std::any_of(devices.begin(), devices.end(), [&](const std::string& device) {
    return read_attribute(bus / device / "vendor") == "0x10de" &&
           read_attribute(bus / device / "class").value_or("").starts_with("0x03");
  });
}

void check_gpus(const Summary& rest, const Path& sysfs, Findings& found) {
  for (const Remark& warning : rest.warnings) {
    if (warning.code != "gpu_unmeasured" && warning.code != "sensor_hung") continue;
    // Its last sentence is the remedy.
    const std::string& words = warning.message;
    const size_t first = words.starts_with("GPU energy") ? words.find(". ") + 2 : 0;
    const size_t last = words.rfind(". ") + 1;
    found.push_back({Level::problem, "driver", words.substr(first, last - first),
                     last > first ? words.substr(last + 1) : "Check nvidia-smi."});
  }
  if (rest.gpus.empty() && found.empty()) {
    found.push_back(
        has_nvidia_card(sysfs) && !environment_variable("CUDA_VISIBLE_DEVICES")
            ? Finding{Level::problem, "driver", "There is an NVIDIA card, and no driver for it.",
                      "Install one, as deploy/setup.sh does, and reboot."}
            : Finding{Level::advice, "gpu",
                      "No GPU is visible, so the GPU benchmarks will be skipped.",
                      "If there should be one, check nvidia-smi and CUDA_VISIBLE_DEVICES."});
  }
  for (const GpuSummary& gpu : rest.gpus) check_gpu(gpu, found);
}

void check_cuda(const Summary& rest, Findings& found) {
  if (rest.gpus.empty() || rest.gpus[0].facts.vendor != "NVIDIA") return;
  const Answer answer = ask_program(
      {.arguments = {own_folder() + "/wattmark-gpu", "devices", "--backend", "cuda"}}, Seconds(60));
  const std::string lack = answer.succeeded
                               ? read_json(answer.output)["notes"]["portable_kernel"].text
                               : last_line(answer.errors);
  const std::string remedy =
      contains(lack, "libcuda.so")
          ? "Install the whole driver, which libcuda is part of, as deploy/setup.sh does."
          : "Install NVRTC and cuBLASLt, as deploy/setup.sh does. A V100 needs version 12.";
  found.push_back(answer.succeeded && lack.empty()
                      ? Finding{Level::fine, "cuda", "NVRTC and cuBLASLt are installed."}
                      : Finding{Level::problem, "cuda",
                                lack.starts_with("error: ")
                                    ? "The GPU benchmarks cannot use CUDA: " + lack.substr(7) + '.'
                                    : lack,
                                remedy});
}

void check_cpu(const Summary& rest, Findings& found) {
  const std::string& governor = rest.host.governor;
  if (!governor.empty() && governor != "performance")
    found.push_back({Level::advice, "governor",
                     strf("The CPU's governor is {}, so its clock varies with the load.", governor),
                     "sudo cpupower frequency-set -g performance"});
  const double busy =
      value_of(rest.results, "cpu_time") / std::max(value_of(rest.results, "wall_time"), 0.1);
  const bool is_loaded = busy > std::max(0.5, 0.02 * rest.host.cpu_count.value_or(1));
  found.push_back(
      {is_loaded ? Level::problem : Level::fine, "load",
       strf("Other work keeps {:.1f} of {} CPUs busy.", busy, rest.host.cpu_count.value_or(1)),
       is_loaded ? "Find it with top, and stop it or wait for it." : ""});
  const std::string* reason = find(rest.results.absent, "cpu_package_energy");
  if (reason == nullptr)
    return found.push_back({Level::fine, "rapl", "The CPU's energy counters can be read."});
  const size_t stop = std::min(reason->find(". "), reason->size());
  found.push_back(
      {Level::advice, "rapl", strf("CPU energy will be an estimate: {}.", reason->substr(0, stop)),
       stop < reason->size()
           ? reason->substr(stop + 2)
           : "On bare metal, try: sudo modprobe intel_rapl_msr. Virtual machines seldom have it."});
}

void check_tools(Findings& found) {
  std::vector<std::string> missing{"sysbench", "fio", "iperf3", "tmux", "gnuplot"};
  std::erase_if(missing, is_installed);
  found.push_back(
      missing.empty()
          ? Finding{Level::fine, "tools", "sysbench, fio, iperf3, tmux and gnuplot are installed."}
          : Finding{Level::advice, "tools", strf("Not installed: {}.", join(missing, ", ")),
                    "sudo apt-get install " + join(missing, " ")});
  if (!is_installed("docker") && !is_installed("podman") && !is_installed("apptainer") &&
      !is_installed("singularity"))
    found.push_back({Level::advice, "engine", "There is no container engine, which --image needs.",
                     "sudo apt-get install podman"});
}

}  // namespace

Findings check_machine(const Summary& rest, const Path& sysfs) {
  Findings found;
  check_gpus(rest, sysfs, found);
  check_cuda(rest, found);
  check_cpu(rest, found);
  check_tools(found);
  return found;
}

}  // namespace wattmark
