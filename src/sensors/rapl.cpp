#include "sensors/rapl.hpp"

#include <cerrno>

#include "model/strf.hpp"
#include "text/numbers.hpp"

namespace wattmark {
namespace {

std::optional<Joules> microjoules_in(const Path& file) {
  const std::optional<double> value = parse_number(read_attribute(file, 64).value_or(""));
  return value ? std::optional(Joules(*value / 1e6)) : std::nullopt;
}

/// Nothing for `core` and `uncore`, which the package already includes.
std::optional<Zone::Kind> kind_of(const std::string& name) {
  if (name.starts_with("package")) return Zone::Kind::package;
  if (name == "dram") return Zone::Kind::dram;
  if (name.starts_with("psys")) return Zone::Kind::platform;
  return std::nullopt;
}

}  // namespace

Rapl::Rapl(const Path& sysfs) {
  const Path powercap = sysfs / "class/powercap";
  add_zones(powercap, "intel-rapl:");
  // These repeat the same packages, by another route.
  if (counters_.empty()) add_zones(powercap, "intel-rapl-mmio:");
  found_.incomplete = found_.incomplete && !counters_.empty();
  if (forbidden_) {
    found_.reason = strf(
        "only root may read RAPL here. An administrator can allow it with: chmod "
        "a+r {}/intel-rapl:*/energy_uj",
        powercap.string());
  } else if (counters_.empty() && found_.reason.empty()) {
    found_.reason = "this machine shows no RAPL sensor";
  }
}

void Rapl::add_zones(const Path& powercap, std::string_view prefix) {
  for (const std::string& entry : names_in(powercap)) {
    if (!entry.starts_with(prefix)) continue;
    const Path zone = powercap / entry;
    const std::optional<std::string> name = read_attribute(zone / "name");
    if (!name) {
      found_.reason = strf(
          "{} leads nowhere, as in a container that masks it. Mount "
          "/sys/devices/virtual/powercap there",
          zone.string());
      continue;
    }
    const std::optional<Zone::Kind> kind = kind_of(*name);
    if (!kind) continue;
    if (!open_to_read(zone / "energy_uj")) {
      if (errno == EACCES || errno == EPERM) forbidden_ = zone;
      found_.incomplete = found_.incomplete || kind != Zone::Kind::platform;
      continue;
    }
    Zone found{.name = *name, .kind = *kind, .range = microjoules_in(zone / "max_energy_range_uj")};
    if (found.range == Joules(0)) found.range.reset();
    if (kind == Zone::Kind::dram) {
      // Its package's name tells the dies of one package apart.
      const Path parent = powercap / entry.substr(0, entry.rfind(':'));
      found.name = read_attribute(parent / "name").value_or(entry) + "/dram";
    }
    found_.zones.push_back(std::move(found));
    counters_.push_back(zone / "energy_uj");
  }
}

std::optional<Joules> Rapl::read(size_t zone) const {
  return microjoules_in(counters_[zone]);
}

}  // namespace wattmark
