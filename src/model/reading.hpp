#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

#include "model/units.hpp"

namespace wattmark {

/// What a sensor can report. Each is a column of a sample file, in the unit that its name ends in.
// clang-format off
#define WATTMARK_CHANNELS(X) \
  X(energy, "_j")              /* The device's own counter, raw: it may wrap or restart. */ \
  X(power, "_w")               /* At the moment of the reading. */ \
  X(power_mean, "_w")          /* Of rapid polls since the device's previous reading. */ \
  X(power_peak, "_w")          /* Of the same polls. */ \
  X(power_unread, "_s")        /* For how long those polls were stuck. */ \
  X(utilization, "_pct") \
  X(memory_utilization, "_pct") \
  X(memory_used, "_b") \
  X(clock, "_hz") \
  X(memory_clock, "_hz") \
  X(temperature, "_c") \
  X(memory_temperature, "_c") \
  X(hotspot, "_c") \
  X(thermal_margin, "_c") \
  X(clock_events, "")          /* Bits of `clock_event`. */ \
  X(power_capped, "_s")        /* This and the next two are cumulative times. */ \
  X(heat_slowed, "_s") \
  X(power_braked, "_s") \
  X(tensor_activity, "_pct")   /* This and the next five are means since the previous value. */ \
  X(fp16_activity, "_pct") \
  X(fp32_activity, "_pct") \
  X(fp64_activity, "_pct") \
  X(pcie_sent, "_b_per_s") \
  X(pcie_received, "_b_per_s") \
  X(pcie_generation, "") \
  X(pcie_width, "") \
  X(power_limit, "_w") \
  X(fan, "_pct") \
  X(fan_rpm, "") \
  X(ecc_corrected, "") \
  X(ecc_uncorrected, "") \
  X(read_time, "_s")           /* How long the call took, in a row that is one read alone. */ \
  X(power_window, "_s")        /* The time over which `power` is a mean, if it is one. */ \
  X(power_polls, "")           /* How many polls `power_mean` is of. */ \
  X(power_jump, "_w")          /* The largest change from one of those polls to the next. */ \
  X(host_busy, "_s")           /* CPU time of all processes since boot. GPUs have none from here on. */ \
  X(workload_cpu, "_s")        /* CPU time of the current trial. */ \
  X(workload_memory, "_b")     /* Memory that the trial's processes hold between them. */ \
  X(workload_read, "_b")       /* From storage, not from the cache. This and the rest only add up. */ \
  X(workload_written, "_b") \
  X(workload_cpu_wait, "_s")   /* Threads were ready to run, and had no CPU. */ \
  X(workload_disk_wait, "_s")  /* At least one process was blocked on I/O. Sampled. */
// clang-format on

#define WATTMARK_ENUMERATOR(name, unit) name,
enum class Channel : uint8_t { WATTMARK_CHANNELS(WATTMARK_ENUMERATOR) };
#undef WATTMARK_ENUMERATOR

#define WATTMARK_COLUMN(name, unit) std::string_view(#name unit),
inline constexpr std::array kChannelNames{WATTMARK_CHANNELS(WATTMARK_COLUMN)};
#undef WATTMARK_COLUMN

inline constexpr size_t kChannelCount = kChannelNames.size();

constexpr size_t index_of(Channel channel) {
  return static_cast<size_t>(channel);
}
constexpr std::string_view name_of(Channel channel) {
  return kChannelNames[index_of(channel)];
}

inline constexpr size_t kGpuChannelCount = index_of(Channel::host_busy);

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
  int device = 0;  ///< A GPU's index, another device's position in its sampler's list, or kHost.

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
