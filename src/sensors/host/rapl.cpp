#include "sensors/host/rapl.hpp"

#include <cerrno>

#include "model/strf.hpp"
#include "sensors/sources.hpp"
#include "text/numbers.hpp"

namespace wattmark {
namespace {

std::optional<Joules> microjoules_in(const Path& file) {
  const std::optional<double> value = parse_number(read_attribute(file, 64).value_or(""));
  return value ? std::optional(Joules(*value / 1e6)) : std::nullopt;
}

/// Nothing for `core` and `uncore`, which the package already includes.
std::optional<DeviceKind> kind_of(const std::string& name) {
  if (name.starts_with("package")) return DeviceKind::package;
  if (name == "dram") return DeviceKind::dram;
  if (name.starts_with("psys")) return DeviceKind::platform;
  return std::nullopt;
}

}  // namespace

Rapl::Rapl(const Path& sysfs) {
  const Path powercap = sysfs / "class/powercap";
  add_zones(powercap, "intel-rapl:");
  // These repeat the same packages, by another route.
  if (counters_.empty()) add_zones(powercap, "intel-rapl-mmio:");
  channels = {Channel::energy};
  found.incomplete = found.incomplete && !counters_.empty();
  if (is_forbidden_) {
    problem = "only root may read RAPL here";
    remedy = strf("An administrator can allow it with: chmod a+r {}/intel-rapl:*/energy_uj",
                  powercap.string());
  } else if (counters_.empty() && problem.empty()) {
    problem = "this machine shows no RAPL sensor";
  }
  found.reason = remedy.empty() ? problem : strf("{}. {}", problem, remedy);
}

void Rapl::add_zones(const Path& powercap, std::string_view prefix) {
  for (const std::string& entry : names_in(powercap)) {
    if (!entry.starts_with(prefix)) continue;
    const Path zone = powercap / entry;
    const std::optional<std::string> name = read_attribute(zone / "name");
    if (!name) {
      problem = strf("{} leads nowhere, as in a container that masks it", zone.string());
      remedy = "Mount /sys/devices/virtual/powercap there";
      continue;
    }
    const std::optional<DeviceKind> kind = kind_of(*name);
    if (!kind) continue;
    if (!open_to_read(zone / "energy_uj")) {
      if (errno == EACCES || errno == EPERM) is_forbidden_ = true;
      found.incomplete = found.incomplete || kind != DeviceKind::platform;
      continue;
    }
    Device device{
        .kind = *kind, .id = *name, .range = microjoules_in(zone / "max_energy_range_uj")};
    if (device.range == Joules(0)) device.range.reset();
    if (kind == DeviceKind::dram) {
      // Its package's name tells the dies of one package apart.
      const Path parent = powercap / entry.substr(0, entry.rfind(':'));
      device.id = read_attribute(parent / "name").value_or(entry) + "/dram";
    }
    found.devices.push_back(std::move(device));
    counters_.push_back(zone / "energy_uj");
  }
}

void Rapl::read(size_t zone, Reading& reading) {
  reading.set(Channel::energy, microjoules_in(counters_[zone]));
}

std::unique_ptr<Sensor> open_rapl(const Path& sysfs) {
  return std::make_unique<Rapl>(sysfs);
}

}  // namespace wattmark
