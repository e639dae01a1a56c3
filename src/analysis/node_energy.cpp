#include "analysis/node_energy.hpp"

#include "model/strf.hpp"

namespace wattmark {
namespace {

/// How far a meter may read below the sensors inside it, which have errors of their own.
constexpr double kSensorError = 0.05;

std::vector<const EnergyMeter*> node_meters(const RunAccumulator& recorded) {
  return recorded.devices.of_kind(DeviceKind::node);
}

Seconds window_of(const RunAccumulator& recorded) {
  Seconds longest;
  for (const EnergyMeter* meter : node_meters(recorded))
    longest = std::max(longest, meter->power_window());
  return longest;
}

/// Where the meter's mean is over a longer time than the scope, it is mostly of something else.
Series node_series(const RunAccumulator& recorded, const std::vector<Scope>& scopes,
                   std::optional<Figure> (EnergyMeter::*figure)(const Scope&) const) {
  Series series = recorded.devices.sum(DeviceKind::node, scopes, figure);
  const Seconds window = window_of(recorded);
  for (size_t i = 0; i < scopes.size(); ++i) {
    if (scopes[i].mean_stretch() < window) series[i].reset();
  }
  return series;
}

/// The mean power of the sensors inside the node, each counted once.
struct InnerPower {
  Watts gpus;
  Watts all;
};

InnerPower inner_power(const RunAccumulator& recorded, const Scope& trial) {
  const auto power_of = [&](const EnergyMeter& meter) {
    return Watts(meter.mean_power(trial).value_or(Figure()).value);
  };
  Watts cpu;
  for (const DeviceKind kind : {DeviceKind::package, DeviceKind::dram}) {
    for (const EnergyMeter* meter : recorded.devices.of_kind(kind)) cpu += power_of(*meter);
  }
  const std::vector<Device> parts = parts_of_energy(recorded.gpu_facts(), cpu > Watts(0));
  InnerPower inner;
  for (size_t i = 0; i < recorded.gpus.size(); ++i) {
    if (parts[i].inside.empty()) inner.gpus += power_of(recorded.gpus[i].energy);
  }
  inner.all = parts.back().inside.empty() ? inner.gpus + cpu : inner.gpus;
  return inner;
}

std::string why_too_low(const RunAccumulator& recorded, const std::vector<Scope>& trials) {
  const Series energy = node_series(recorded, trials, &EnergyMeter::energy);
  const Series power = node_series(recorded, trials, &EnergyMeter::mean_power);
  // A module's rail and its GPU's sensor may cover the very same parts.
  const bool is_whole_node = node_meters(recorded)[0]->device.covers.empty();
  for (size_t i = 0; i < trials.size(); ++i) {
    const std::optional<Figure>& joules = energy[i];
    const std::optional<Figure>& watts = power[i];
    if (!joules || !watts) continue;
    const InnerPower inner = inner_power(recorded, trials[i]);
    const Watts node(watts->value);
    const Watts at_most = node + Joules(joules->uncertainty.value_or(0)) / trials[i].duration;
    const bool is_below_gpus = is_whole_node && node < inner.gpus;
    if (!is_below_gpus && at_most >= inner.all * (1 - kSensorError)) continue;
    const auto less_than = [&](Watts parts, const char* which) {
      return strf("it read {:.0f} W, which is less than the {:.0f} W of the {} inside it",
                  node.value, parts.value, which);
    };
    if (node < inner.gpus) return less_than(inner.gpus, "GPUs");
    return less_than(inner.all, inner.gpus > Watts(0) ? "GPUs and CPUs" : "CPUs");
  }
  return "";
}

/// After a failed call to the firmware, the ACPI driver repeats its last value with no error.
bool is_power_stuck(const RunAccumulator& recorded, const EnergyMeter& meter) {
  constexpr Watts kClearChange{100};
  const Seconds long_enough = std::max(meter.power_window(), Seconds(1)) * 10;
  if (!meter.has_lagging_power() || meter.power_swing() > Watts(0) ||
      recorded.timeline.horizon() < long_enough)
    return false;
  return std::ranges::any_of(recorded.gpus, [&](const GpuAccumulator& gpu) {
    return gpu.energy.power_swing() > kClearChange;
  });
}

/// Empty if nothing is wrong.
std::string fault_of_node_meter(const RunAccumulator& recorded, const DevicesFound& found) {
  if (found.devices.empty()) return found.reason;
  const std::vector<Scope> trials = recorded.timeline.trial_scopes();
  Seconds longest;
  for (const Scope& trial : trials) longest = std::max(longest, trial.duration);
  if (longest < kShortestGpuMeasurement) return "";
  if (const Seconds window = window_of(recorded); window > longest)
    return strf("it averages over {:g} s, which is longer than the run", window.value);
  for (const EnergyMeter* meter : node_meters(recorded)) {
    if (meter->counter_faults().stood_still) return "its counter stood still";
    if (is_power_stuck(recorded, *meter))
      return "its reading stood still while a GPU's power changed";
  }
  if (has_any(node_series(recorded, trials, &EnergyMeter::energy)))
    return why_too_low(recorded, trials);
  const std::string* failure = recorded.devices.failure_of(kNodeSampler);
  if (failure != nullptr) return "it gave no usable reading, since " + *failure;
  // A run that is going on may not have its second reading yet.
  return recorded.ending ? "it gave no usable reading" : "";
}

}  // namespace

std::optional<Diagnostic> check_node_meter(const RunAccumulator& recorded) {
  const DevicesFound* found = recorded.devices.found_by(kNodeSampler);
  if (found == nullptr) return std::nullopt;
  const std::string fault = fault_of_node_meter(recorded, *found);
  if (fault.empty()) return std::nullopt;
  const std::string name = found->devices.empty() ? "" : found->devices[0].vendor + ' ';
  return Diagnostic(
      code::kNodeMeterUnusable, strf("The node's {}meter gives no figure: {}.", name, fault),
      "The other figures do not depend on it. --node-meter chooses another, or none.");
}

Series record_node_energy(const RunAccumulator& recorded, const std::vector<Scope>& scopes,
                          const Series& energy, const std::optional<Diagnostic>& fault,
                          Results& results) {
  Series node(scopes.size());
  if (recorded.devices.found_by(kNodeSampler) == nullptr) return node;
  Series power(scopes.size());
  std::string covers;
  if (const auto meters = node_meters(recorded); !fault && !meters.empty()) {
    node = node_series(recorded, scopes, &EnergyMeter::energy);
    power = node_series(recorded, scopes, &EnergyMeter::mean_power);
    const Device& device = meters[0]->device;
    covers = device.covers.empty() ? strf("the whole machine, by its {} meter", device.vendor)
                                   : device.covers;
  }
  const std::string reason =
      fault ? fault->fact : "its meter gave no usable reading, or the time was too short for it";
  record(results, metric::kNodeEnergy, scopes, node, reason, covers);
  record(results, metric::kNodePowerMean, scopes, power, reason);

  Series rest(scopes.size());
  for (size_t i = 0; i < scopes.size(); ++i) {
    const std::optional<Figure>& whole = node[i];
    const std::optional<Figure>& inner = energy[i];
    if (whole && inner && !whole->partial && !inner->partial && whole->value >= inner->value)
      rest[i] = Figure{whole->value - inner->value, std::max(whole->source, inner->source)};
  }
  record(results, metric::kNodeEnergyRest, scopes, rest,
         has_any(node) ? "one of the two figures is partial, or they are too close to tell apart"
                       : reason);
  return node;
}

}  // namespace wattmark
