// Every sensor but the GPUs', and the sampler that reads it.
#pragma once

#include <array>
#include <memory>

#include "os/files.hpp"
#include "sensors/sensor.hpp"

namespace wattmark {

struct SensorSource {
  /// Sources that name the same one share a process, and delay each other if they are slow.
  std::string_view sampler;
  /// As `--node-meter` names it, if it is a meter of the whole node. A run reads only one of those.
  std::string_view node_meter;
  /// Whether to open it without being asked. It must not wait for any device. Null for never.
  bool (*is_there)(const Path& sysfs);
  std::unique_ptr<Sensor> (*open)(const Path& sysfs);
};

std::unique_ptr<Sensor> open_rapl(const Path& sysfs);
std::unique_ptr<Sensor> open_cpu_temperature(const Path& sysfs);
bool has_cray_counters(const Path& sysfs);
std::unique_ptr<Sensor> open_cray_counters(const Path& sysfs);
bool has_acpi_meter(const Path& sysfs);
std::unique_ptr<Sensor> open_acpi_meter(const Path& sysfs);
bool has_grace_cpus(const Path& sysfs);
std::unique_ptr<Sensor> open_grace_cpus(const Path& sysfs);
bool has_grace_modules(const Path& sysfs);
std::unique_ptr<Sensor> open_grace_modules(const Path& sysfs);
std::unique_ptr<Sensor> open_ipmi_meter(const Path& sysfs);

inline bool is_on_any_machine(const Path& /*sysfs*/) {
  return true;
}

/// Of the node's meters, the best comes first.
inline constexpr std::array kSensorSources{
    SensorSource{kCpuSampler, "", is_on_any_machine, open_rapl},
    SensorSource{kCpuSampler, "", is_on_any_machine, open_cpu_temperature},
    SensorSource{kGraceSampler, "", has_grace_cpus, open_grace_cpus},
    SensorSource{kNodeSampler, "cray", has_cray_counters, open_cray_counters},
    SensorSource{kNodeSampler, "acpi", has_acpi_meter, open_acpi_meter},
    SensorSource{kNodeSampler, "grace", has_grace_modules, open_grace_modules},
    SensorSource{kNodeSampler, "ipmi", nullptr, open_ipmi_meter},
};

/// Those that a run reads. `node_meter` is as in a Plan.
std::vector<SensorSource> sensor_sources(const Path& sysfs, std::string_view node_meter);

}  // namespace wattmark
