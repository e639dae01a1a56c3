#include "meters/device_meters.hpp"

#include <cmath>

namespace wattmark {

void DeviceMeters::add(const DevicesFound& found) {
  if (found_by(found.sampler) != nullptr) return;
  found_.emplace_back(found.sampler, found);
  int position = 0;
  for (const Device& device : found.devices) {
    const size_t die = device.id.find("-die-");
    const auto sibling = std::ranges::find_if(devices_, [&](const Metered& each) {
      const Device& other = each.meter.device;
      return die != std::string::npos && other.kind == device.kind &&
             other.id.starts_with(device.id.substr(0, die + 1));
    });
    Cadence cadence = cadence_;
    cadence.period = device.period.value_or(cadence.period);
    devices_.push_back({.meter = EnergyMeter(*timeline_, cadence, device, bins_),
                        .sampler = found.sampler,
                        .position = position++,
                        .sibling = sibling != devices_.end() ? &*sibling : nullptr});
  }
}

/// Some kernels list each die of a package, and give them all the package's counter.
void DeviceMeters::compare_with_sibling(Metered& die, CounterReading now) {
  const bool has_moved = !die.latest || die.latest->value != now.value;
  if (has_moved) die.moved = now.time;
  die.latest = now;
  const Metered* first = die.sibling;
  if (first == nullptr || !first->latest || first->latest->time != now.time ||
      (!has_moved && first->moved != now.time))
    return;
  // The counter may tick, once a millisecond, between the two reads.
  const bool are_alike = std::abs((first->latest->value - now.value).value) < 0.5;
  ++(are_alike ? die.like_sibling : die.unlike_sibling);
  die.meter.device.inside = die.like_sibling > 4 * die.unlike_sibling ? first->meter.device.id : "";
}

std::optional<ShownReading> DeviceMeters::add(std::string_view sampler, const Reading& reading) {
  const auto metered = std::ranges::find_if(devices_, [&](const Metered& each) {
    return each.position == reading.device && each.sampler == sampler;
  });
  if (metered == devices_.end()) return std::nullopt;
  metered->meter.add(reading);
  shown_ = reading;
  ShownReading shown{metered->meter.device, shown_};
  if (!reading.has(Channel::energy)) return shown;
  const CounterReading now{reading.time, Joules(reading[Channel::energy])};
  compare_with_sibling(*metered, now);

  const CounterReading before = metered->latest_shown.value_or(now);
  const Seconds step = now.time - before.time;
  const bool is_too_soon = step < Seconds(0.02);
  metered->latest_shown = is_too_soon ? before : now;
  if (is_too_soon || reading.has(Channel::power)) return shown;
  const std::optional<Joules> rise = energy_between(before, now, shown.device.range);
  if (rise && !cadence_.is_gap(step)) {
    shown_.set(Channel::power, *rise / step);
  } else {
    shown.missed = Period{before.time, now.time};
  }
  return shown;
}

std::vector<const EnergyMeter*> DeviceMeters::of_kind(DeviceKind kind) const {
  std::vector<const EnergyMeter*> meters;
  for (const Metered& each : devices_) {
    if (each.meter.device.kind == kind && each.meter.device.inside.empty())
      meters.push_back(&each.meter);
  }
  return meters;
}

Series DeviceMeters::sum(DeviceKind kind, const std::vector<Scope>& scopes,
                         std::optional<Figure> (EnergyMeter::*figure)(const Scope&) const) const {
  std::vector<Series> parts;
  for (const EnergyMeter* meter : of_kind(kind))
    parts.push_back(
        series_over(scopes, [&](const Scope& scope) { return (meter->*figure)(scope); }));
  return combine(parts, Across::sum, scopes.size());
}

}  // namespace wattmark
