#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

#include "model/units.hpp"

namespace wattmark {

/// What a sensor can report. Each is a column of a sample file, in the unit that its name ends in.
enum class Channel : uint8_t {
  energy,        ///< The device's own counter, raw: it may wrap or restart.
  power,         ///< At the moment of the reading.
  power_mean,    ///< Of rapid polls since the device's previous reading.
  power_peak,    ///< Of the same polls.
  power_unread,  ///< The time since the previous reading in which those polls were stuck.
  utilization,
  memory_utilization,
  memory_used,
  clock,
  memory_clock,
  temperature,
  memory_temperature,
  hotspot,
  thermal_margin,
  clock_events,  ///< Bits of `clock_event`.
  power_capped,  ///< This and the next two are cumulative times.
  heat_slowed,
  power_braked,
  tensor_activity,  ///< This and the next five are means since the previous value.
  fp16_activity,
  fp32_activity,
  fp64_activity,
  pcie_sent,
  pcie_received,
  pcie_generation,
  pcie_width,
  power_limit,
  fan,
  fan_rpm,
  ecc_corrected,
  ecc_uncorrected,
  read_time,     ///< How long the call took. Only in a row that is one read of energy or power.
  power_window,  ///< The time over which `power` is a mean, if the driver says that it is one.
  power_polls,   ///< How many polls `power_mean` is of.
  power_jump,    ///< The largest change from one of them to the next.
  host_busy,     ///< CPU time of all processes since boot.
  workload_cpu,  ///< CPU time of the current trial.
};

inline constexpr auto kChannelNames = std::to_array<std::string_view>({
    "energy_j",          "power_w",           "power_mean_w",           "power_peak_w",
    "power_unread_s",    "utilization_pct",   "memory_utilization_pct", "memory_used_b",
    "clock_hz",          "memory_clock_hz",   "temperature_c",          "memory_temperature_c",
    "hotspot_c",         "thermal_margin_c",  "clock_events",           "power_capped_s",
    "heat_slowed_s",     "power_braked_s",    "tensor_activity_pct",    "fp16_activity_pct",
    "fp32_activity_pct", "fp64_activity_pct", "pcie_sent_b_per_s",      "pcie_received_b_per_s",
    "pcie_generation",   "pcie_width",        "power_limit_w",          "fan_pct",
    "fan_rpm",           "ecc_corrected",     "ecc_uncorrected",        "read_time_s",
    "power_window_s",    "power_polls",       "power_jump_w",           "host_busy_s",
    "workload_cpu_s",
});
inline constexpr size_t kChannelCount = kChannelNames.size();
static_assert(kChannelCount == static_cast<size_t>(Channel::workload_cpu) + 1);

constexpr size_t index_of(Channel channel) {
  return static_cast<size_t>(channel);
}
constexpr std::string_view name_of(Channel channel) {
  return kChannelNames[index_of(channel)];
}

inline constexpr std::array kActivityChannels{Channel::tensor_activity, Channel::fp16_activity,
                                              Channel::fp32_activity, Channel::fp64_activity};

/// Why a GPU's clock is held down. The values are NVML's.
namespace clock_event {
inline constexpr uint64_t kApplicationClocks = 0x002;
inline constexpr uint64_t kPowerCap = 0x004;
inline constexpr uint64_t kHardwareSlowdown = 0x008;
inline constexpr uint64_t kSoftwareThermal = 0x020;
inline constexpr uint64_t kHardwareThermal = 0x040;
inline constexpr uint64_t kPowerBrake = 0x080;
}  // namespace clock_event

/// One device at one moment. A channel that was not read has no value, which is not zero.
class Reading {
 public:
  Seconds time;    ///< Since the run's clock anchor.
  int device = 0;  ///< A GPU's index, a RAPL zone's position, or kHost.

  /// The device of the readings that come from /proc.
  static constexpr int kHost = -1;

  Reading() = default;
  Reading(Seconds at, int of) : time(at), device(of) {}

  bool empty() const { return present_ == 0; }
  bool has(Channel channel) const { return (present_ & bit(channel)) != 0; }
  /// Such a row is for the energy meter alone. Gauges come in rows of their own.
  bool is_single_read() const { return has(Channel::read_time); }
  /// Requires has(channel).
  double operator[](Channel channel) const { return values_[index_of(channel)]; }
  void set(Channel channel, double value) {
    values_[index_of(channel)] = value;
    present_ |= bit(channel);
  }
  template <class Unit>
  void set(Channel channel, Quantity<Unit> quantity) {
    set(channel, quantity.value);
  }
  template <class T>
  void set(Channel channel, const std::optional<T>& value) {
    if (value) set(channel, *value);
  }

  void erase(Channel channel) { present_ &= ~bit(channel); }

  std::optional<Joules> energy() const { return get<Joules>(Channel::energy); }
  std::optional<Watts> power() const { return get<Watts>(Channel::power); }
  template <class T = double>
  std::optional<T> get(Channel channel) const {
    return has(channel) ? std::optional<T>(T((*this)[channel])) : std::nullopt;
  }

  /// Calls visit(channel, value) for each channel that has a value.
  template <class Visit>
  void for_each(Visit visit) const {
    for (uint64_t rest = present_; rest != 0; rest &= rest - 1) {
      const auto channel = static_cast<Channel>(std::countr_zero(rest));
      visit(channel, (*this)[channel]);
    }
  }

 private:
  static constexpr uint64_t bit(Channel channel) { return uint64_t{1} << index_of(channel); }

  uint64_t present_ = 0;
  std::array<double, kChannelCount> values_{};
};

}  // namespace wattmark
