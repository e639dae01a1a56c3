// Anything that is read during a run: a GPU, a CPU package, the whole node, or the host's /proc.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/hardware.hpp"
#include "model/metric_table.hpp"

namespace wattmark {

/// Devices are read by samplers, each a process with its own files. Every run has these two.
inline constexpr std::string_view kGpuSampler = "gpu";
inline constexpr std::string_view kCpuSampler = "cpu";
/// On a machine with RDMA adapters.
inline constexpr std::string_view kFabricSampler = "fabric";
/// On a machine with a meter of the whole node.
inline constexpr std::string_view kNodeSampler = "node";
/// On a Grace CPU, whose power the firmware gives.
inline constexpr std::string_view kGraceSampler = "grace";

/// Several times what the densest machines draw.
inline constexpr Watts kMostForNode{60000};

struct Device {
  DeviceKind kind = DeviceKind::package;
  std::string id;  ///< As people see it, such as "GPU 0" or "package-0".
  std::string vendor;
  /// The id of a device whose meter covers this one too. A total counts only the outer one.
  std::string inside;

  std::optional<Joules> range;  ///< Where its energy counter wraps.
  /// Set if it is updated only every 100 ms or so, as a GPU is: the most that it draws.
  std::optional<Watts> stepped_up_to;
  /// The longest time between its readings, if that does not follow from the plan's interval.
  std::optional<Seconds> period;
  /// Of a node's meter that leaves a part of the machine out: what it does cover.
  std::string covers;
};

/// Whether its energy is a part of `cpu_energy`.
inline bool is_part_of_cpu(const Device& device) {
  return (device.kind == DeviceKind::package || device.kind == DeviceKind::dram) &&
         device.inside.empty();
}

/// The limit of all that the card's sensor covers, given the card's own.
Watts limit_of_sensor(Watts limit, const GpuFacts& gpu);

Device device_of(const GpuFacts& gpu);

/// What a run's energy is made of: each GPU, and last the CPU, with what is inside what.
std::vector<Device> parts_of_energy(const std::vector<GpuFacts>& gpus, bool cpu_is_measured);

}  // namespace wattmark
