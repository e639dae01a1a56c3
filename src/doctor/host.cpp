// The CPU and the tools of a machine at rest.

#include "doctor/finding.hpp"
#include "model/strf.hpp"
#include "os/environment.hpp"

namespace wattmark {
namespace {

using Level = Finding::Level;

void check_cpu(const Summary& rest, Findings& found) {
  const std::string& governor = rest.host.governor;
  if (!governor.empty() && governor != "performance")
    found.push_back({Level::advice, "governor",
                     strf("The CPU's governor is {}, so its clock varies with the load.", governor),
                     "sudo cpupower frequency-set -g performance"});
  const double busy = rest.results.value_or_zero(metric::kCpuTime) /
                      std::max(rest.results.value_or_zero(metric::kWallTime), 0.1);
  const bool is_loaded = busy > std::max(0.5, 0.02 * rest.host.cpu_count.value_or(1));
  found.push_back(
      {is_loaded ? Level::problem : Level::fine, "load",
       strf("Other work keeps {:.1f} of {} CPUs busy.", busy, rest.host.cpu_count.value_or(1)),
       is_loaded ? "Find it with top, and stop it or wait for it." : ""});
  const std::string* reason = rest.results.why_absent(metric::kCpuPackageEnergy);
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

Findings check_host(const Summary& rest) {
  Findings found;
  check_cpu(rest, found);
  check_tools(found);
  return found;
}

}  // namespace wattmark
