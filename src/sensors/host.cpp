#include "sensors/host.hpp"

#include <sched.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "model/strf.hpp"
#include "os/environment.hpp"
#include "os/process_table.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

std::string cpuinfo_value(std::string_view cpuinfo, std::string_view key) {
  for (const std::string_view line : split(cpuinfo, '\n')) {
    const size_t colon = line.find(':');
    if (colon != std::string_view::npos && trim(line.substr(0, colon)) == key) {
      return std::string(trim(line.substr(colon + 1)));
    }
  }
  return "";
}

std::string cpu_model(std::string_view cpuinfo) {
  std::string model = cpuinfo_value(cpuinfo, "model name");
  if (model.empty()) model = cpuinfo_value(cpuinfo, "cpu");
  // Arm kernels give numbers only.
  const std::string part = cpuinfo_value(cpuinfo, "CPU part");
  if (model.empty() && !part.empty()) {
    model = strf("Arm implementer {} part {}", cpuinfo_value(cpuinfo, "CPU implementer"), part);
  }
  return model;
}

std::string virtualization(const Path& sysfs, std::string_view cpuinfo) {
  std::vector<std::string> layers;
  const std::string flags = cpuinfo_value(cpuinfo, "flags");
  const std::string maker = read_attribute(sysfs / "class/dmi/id/sys_vendor").value_or("");
  const std::string product = read_attribute(sysfs / "class/dmi/id/product_name").value_or("");
  if (contains(flags, " hypervisor") || maker == "QEMU" || contains(product, "Virtual")) {
    layers.push_back(maker.empty() ? "virtual machine" : strf("virtual machine ({})", maker));
  }
  if (is_present("/.dockerenv") || is_present("/run/.containerenv") ||
      environment_variable("APPTAINER_CONTAINER") || !shares_host_pids()) {
    layers.emplace_back("container");
  }
  // Without x86's flag, finding no sign proves nothing.
  if (layers.empty() && !flags.empty()) return "none";
  return join(layers, ", ");
}

}  // namespace

Host describe_host(const Path& sysfs) {
  Host host;
  if (utsname names{}; uname(&names) == 0) {
    host.name = names.nodename;
    host.kernel = names.release;
    host.architecture = names.machine;
  }
  // The first processor's entry is enough, and the kernel takes a while over each.
  const std::string cpuinfo = read_attribute("/proc/cpuinfo", 3072).value_or("");
  host.cpu_model = cpu_model(cpuinfo);
  host.cpu_count = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  if (cpu_set_t usable; sched_getaffinity(0, sizeof usable, &usable) == 0) {
    host.usable_cpu_count = CPU_COUNT(&usable);
  }
  if (struct sysinfo system{}; sysinfo(&system) == 0) {
    host.memory = Bytes(static_cast<double>(system.totalram) * system.mem_unit);
  }
  host.governor =
      read_attribute(sysfs / "devices/system/cpu/cpu0/cpufreq/scaling_governor").value_or("");
  host.virtualization = virtualization(sysfs, cpuinfo);
  host.boot_id = boot_id();
  return host;
}

std::string boot_id() {
  return read_attribute("/proc/sys/kernel/random/boot_id", 64).value_or("");
}

std::optional<Seconds> busy_time_in(std::string_view proc_stat) {
  const std::vector<std::string_view> words = words_of(proc_stat.substr(0, proc_stat.find('\n')));
  if (words.size() < 8 || words[0] != "cpu") return std::nullopt;
  double ticks = 0;
  // User, nice, system, interrupt and soft interrupt. Guests are already in the first two.
  for (const size_t column : {1, 2, 3, 6, 7}) ticks += parse_number(words[column]).value_or(0);
  return from_clock_ticks(ticks);
}

}  // namespace wattmark
