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
  std::string_view needs;  ///< A path in sysfs, without which it is not opened. May be empty.
  std::unique_ptr<Sensor> (*open)(const Path& sysfs);
};

std::unique_ptr<Sensor> open_rapl(const Path& sysfs);
std::unique_ptr<Sensor> open_cpu_temperature(const Path& sysfs);
std::unique_ptr<Sensor> open_cray_counters(const Path& sysfs);

inline constexpr std::array kSensorSources{
    SensorSource{kCpuSampler, "", open_rapl},
    SensorSource{kCpuSampler, "", open_cpu_temperature},
    SensorSource{"node", "cray/pm_counters/energy", open_cray_counters},
};

}  // namespace wattmark
