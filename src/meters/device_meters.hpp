// The energy meters of all devices but the GPUs, whichever sampler reads them.
#pragma once

#include <deque>
#include <optional>

#include "meters/energy_meter.hpp"

namespace wattmark {

/// A reading as it is drawn and exported: with a power, and without impossible values.
struct ShownReading {
  const Device& device;
  const Reading& reading;
  std::optional<Period> missed;  ///< The time since the last one, if nothing is known of it.
};

class DeviceMeters {
 public:
  DeviceMeters(const Timeline& timeline, Cadence cadence, const Bins* bins = nullptr)
      : timeline_(&timeline), bins_(bins), cadence_(cadence) {}

  /// Only a sampler's first list counts. One that replaces it finds the same devices.
  void add(const DevicesFound& found);
  void add(const SensorFailed& failed) { assign(failures_, failed.sampler, failed.reason); }
  /// The result lasts until the next call.
  std::optional<ShownReading> add(std::string_view sampler, const Reading& reading);

  /// Null if that sampler has not listed its devices.
  const DevicesFound* found_by(std::string_view sampler) const { return find(found_, sampler); }
  /// Null if that sampler has said nothing of why a reading failed.
  const std::string* failure_of(std::string_view sampler) const { return find(failures_, sampler); }
  /// The meters of that kind that are not inside another.
  std::vector<const EnergyMeter*> of_kind(DeviceKind kind) const;
  /// Their sum in each scope.
  Series sum(DeviceKind kind, const std::vector<Scope>& scopes,
             std::optional<Figure> (EnergyMeter::*figure)(const Scope&)
                 const = &EnergyMeter::energy) const;

 private:
  struct Metered {
    EnergyMeter meter;
    std::string sampler;
    int position = 0;
    std::optional<CounterReading> latest;
    std::optional<CounterReading> latest_shown;
    Seconds moved;
    const Metered* sibling = nullptr;  ///< The first die of the same package.
    int like_sibling = 0;
    int unlike_sibling = 0;
  };

  static void compare_with_sibling(Metered& die, CounterReading now);

  const Timeline* timeline_;
  const Bins* bins_;
  Cadence cadence_;
  Named<DevicesFound> found_;
  Named<std::string> failures_;
  std::deque<Metered> devices_;
  Reading shown_;
};

}  // namespace wattmark
