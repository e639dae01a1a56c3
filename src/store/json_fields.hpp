// The JSON form of the model's types. Private to this folder.
//
// Each type lists its fields once, in a `fields` function that serves for writing and for reading.
// A reader skips keys that it does not know and leaves missing ones at their defaults, so a field
// can be added without a new format version. No name here may ever change.
#pragma once

#include <algorithm>
#include <type_traits>

#include "model/summary.hpp"

namespace wattmark::json {

inline constexpr auto spellings(Better) {
  return std::array{"lower", "higher", "neither"};
}
inline constexpr auto spellings(Source) {
  return kSourceNames;
}
inline constexpr auto spellings(Status) {
  return kStatusNames;
}
inline constexpr auto spellings(PowerScope) {
  return std::array{"gpu", "module", "apu"};
}
inline constexpr auto spellings(Emissions) {
  return std::array{"unstated", "generation", "lifecycle"};
}
inline constexpr auto spellings(ChargedOn) {
  return kChargedOnNames;
}
inline constexpr auto spellings(SlotKind) {
  return kSlotKindNames;
}
inline constexpr auto spellings(DeviceKind) {
  return std::array{"package", "dram", "platform", "node", "gpu", "host"};
}
inline constexpr auto spellings(Topology) {
  return kTopologyNames;
}
inline constexpr auto spellings(MetricRole) {
  return std::array{"unstated",   "level",     "amount",  "time",       "rate",
                    "efficiency", "cpu_time",  "power",   "gpu_energy", "energy",
                    "carbon",     "intensity", "embodied"};
}

/// Marks a field that is written only if it differs from its type's default.
inline constexpr bool kSparse = true;

class In;
template <class Io>
inline constexpr bool kIsReading = std::is_same_v<Io, In&>;

void fields(auto& io, Host& x) {
  io("name", x.name);
  io("cpu_model", x.cpu_model, kSparse);
  io("cpu_count", x.cpu_count);
  io("usable_cpu_count", x.usable_cpu_count);
  io("memory", x.memory);
  io("governor", x.governor, kSparse);
  io("kernel", x.kernel, kSparse);
  io("architecture", x.architecture, kSparse);
  io("virtualization", x.virtualization, kSparse);
  io("driver", x.driver, kSparse);
  io("boot_id", x.boot_id, kSparse);
}

void fields(auto& io, GpuFacts& x) {
  io("index", x.index);
  io("uuid", x.uuid);
  io("name", x.name);
  io("vendor", x.vendor);
  io("pci_address", x.pci_address, kSparse);
  io("serial", x.serial, kSparse);
  io("firmware", x.firmware, kSparse);
  io("compute_capability", x.compute_capability, kSparse);
  io("cores", x.cores);
  io("memory", x.memory);
  io("power_scope", x.power_scope);
  io("sensor", x.sensor, kSparse);
  io("sensor_gpus", x.sensor_gpus);
  io("power_limit", x.power_limit);
  io("default_power_limit", x.default_power_limit);
  io("max_clock", x.max_clock);
  io("max_memory_clock", x.max_memory_clock);
  io("set_clock", x.set_clock);
  io("set_memory_clock", x.set_memory_clock);
  io("clocks_set_by_hand", x.clocks_set_by_hand, kSparse);
  io("max_temperature", x.max_temperature);
  io("slowdown_temperature", x.slowdown_temperature);
  io("shutdown_temperature", x.shutdown_temperature);
  io("max_pcie_generation", x.max_pcie_generation);
  io("max_pcie_width", x.max_pcie_width);
  io("pcie_spot_checked", x.pcie_spot_checked, kSparse);
  io("virtualization", x.virtualization, kSparse);
  io("slices", x.slices, kSparse);
  io("shared", x.shared, kSparse);
  io("repairs", x.repairs, kSparse);
  io("rocm_indices", x.rocm_indices, kSparse);
  io("rocm_uuids", x.rocm_uuids, kSparse);
  io("earlier_ecc_errors", x.earlier_ecc_errors);
  io("recovery_action", x.recovery_action, kSparse);
  io("set_clocks_unknown", x.set_clocks_unknown, kSparse);
  io("persistence_mode", x.persistence_mode);
  io("has_joined_fabric", x.has_joined_fabric);
}

void fields(auto& io, FabricPort& x) {
  io("name", x.name);
  io("kind", x.kind);
  io("gpu", x.gpu);
  io("links", x.links);
  io("links_up", x.links_up);
  io("state", x.state, kSparse);
  io("physical_state", x.physical_state, kSparse);
  io("rate", x.rate);
  io("model", x.model, kSparse);
  io("firmware", x.firmware, kSparse);
  io("pci_address", x.pci_address, kSparse);
  io("counters", x.counters);
}

void fields(auto& io, Work& x) {
  io("amount", x.amount);
  io("unit", x.unit);
}

void fields(auto& io, CarbonSource& x) {
  io("source", x.source);
  io("place", x.place, kSparse);
  io("basis", x.basis);
  io("intensity", x.intensity);
  io("pue", x.pue);
  io("is_average", x.is_average);
  io("is_default", x.is_default);
  io("varies", x.varies, kSparse);
  io("emissions", x.emissions);
  io("timezone", x.timezone, kSparse);
}

void fields(auto& io, Price& x) {
  io("per_kwh", x.per_kwh);
  io("currency", x.currency, kSparse);
}

void fields(auto& io, Costing& x) {
  io("price", x.price);
  io("embodied_gpu", x.embodied_gpu);
  io("embodied_host", x.embodied_host);
  io("lifetime", x.lifetime);
  io("share", x.share);
  io("charge", x.charge);
}

void fields(auto& io, Period& x) {
  io("unix_begin", x.begin);
  io("unix_end", x.end);
}

void fields(auto& io, Slot& x) {
  fields(io, x.period);
  io("intensity", x.intensity);
  io("kind", x.kind);
  io("emissions", x.emissions);
  io("doubt", x.doubt, kSparse);
}

void fields(auto& io, Metric& x) {
  io("value", x.value);
  io("unit", x.unit);
  io("better", x.better);
  io("source", x.source);
  io("values", x.values, kSparse);
  io("interval", x.interval);
  io("total", x.total);
  io("partial", x.partial, kSparse);
  io("total_partial", x.total_partial, kSparse);
  io("uncertainty", x.uncertainty);
  io("estimated_share", x.estimated_share);
  io("covers", x.covers, kSparse);
  if (kIsReading<decltype(io)> || !x.is_built_in) io("role", x.role, kSparse);
}

void fields(auto& io, Diagnostic& x) {
  io("code", x.code);
  std::string message = x.message();
  bool is_note = x.severity == Severity::note;
  io("message", message);
  io("is_note", is_note, kSparse);
  if constexpr (kIsReading<decltype(io)>) {
    x.fact = message;
    x.severity = is_note ? Severity::note : Severity::warning;
  }
  io("remedy", x.remedy, kSparse);
  if (!x.remedy.empty()) io("fact", x.fact);
  io("subjects", x.subjects, kSparse);
  io("numbers", x.numbers, kSparse);
}

void fields(auto& io, Advice& x) {
  std::string message = x.message();
  io("code", x.code);
  io("message", message);
  io("energy", x.energy);
  io("time", x.time);
  io("fact", x.fact);
  io("remedy", x.remedy);
}

void fields(auto& io, GitState& x) {
  io("commit", x.commit);
  io("dirty", x.dirty);
}

void fields(auto& io, SlurmJob& x) {
  io("job", x.job);
  io("account", x.account, kSparse);
  io("partition", x.partition, kSparse);
  io("array_task", x.array_task, kSparse);
  io("nodes", x.nodes);
  io("step_tasks", x.step_tasks);
  io("ranks", x.ranks);
  io("restarts", x.restarts);
  io("gpus_per_task", x.gpus_per_task);
  io("memory_per_cpu", x.memory_per_cpu);
  io("cpus", x.cpus);
  io("tasks", x.tasks);
  io("memory", x.memory);
  io("time_limit", x.time_limit);
  io("unix_start", x.unix_start);
}

void fields(auto& io, Provenance& x) {
  io("tags", x.tags, kSparse);
  io("user", x.user, kSparse);
  io("git", x.git);
  io("slurm", x.slurm);
}

void fields(auto& io, BenchmarkTraits& x) {
  io("topology", x.topology);
  io("uses_gpus", x.uses_gpus);
  io("precision", x.precision, kSparse);
  io("incidental_parameters", x.incidental_parameters);
  io("fitted_parameters", x.fitted_parameters, kSparse);
}

void fields(auto& io, ImageFacts& x) {
  io("image", x.image);
  io("engine", x.engine);
  io("digest", x.digest, kSparse);
  io("options", x.options, kSparse);
}

void fields(auto& io, Origin& x) {
  io("file", x.file);
  io("kind", x.kind);
  io("timezone", x.timezone, kSparse);
  io("has_samples", x.has_samples);
  io("id", x.id, kSparse);
}

void fields(auto& io, Tool& x) {
  io("name", x.name);
  io("version", x.version, kSparse);
}

void fields(auto& io, OtherProcessSeen& x) {
  io("gpu", x.gpu);
  io("pid", x.pid);
  io("name", x.name);
}

void fields(auto& io, Results& x) {
  io("metrics", x.metrics);
  io("absent", x.absent);
  if constexpr (kIsReading<decltype(io)>) {
    for (auto& [name, metric] : x.metrics) {
      // 0.2.0 stored no roles. Of a benchmark's metrics, only its efficiencies have both of these.
      const bool is_efficiency = !metric.covers.empty() && metric.better != Better::neither;
      if (is_efficiency && metric.role == MetricRole::unstated && built_in_metric(name) == nullptr)
        metric.role = MetricRole::efficiency;
      identify(name, metric);
    }
  }
}

void fields(auto& io, TrialCounts& x) {
  io("planned", x.planned);
  io("started", x.started);
  io("counted", x.counted);
  io("failed", x.failed);
  io("warmup", x.warmup);
}

void fields(auto& io, SpanningJob::Share& x) {
  io("host", x.host);
  io("energy", x.energy);
  io("power_mean", x.power);
  io("share", x.share);
  io("partial", x.partial, kSparse);
}

void fields(auto& io, SpanningJob& x) {
  io("name", x.whole.name);
  io("status", x.whole.status);
  io("exit_code", x.whole.exit_code);
  io("command", x.whole.command);
  io("trials", x.whole.trials);
  io("work", x.whole.work);
  fields(io, x.whole.results);
  io("nodes", x.nodes);
  io("advice", x.whole.advice);
  io("warnings", x.whole.warnings);
}

inline constexpr auto spellings(Ruling) {
  return kRulingNames;
}

void fields(auto& io, Part& x) {
  io("gpu", x.gpu);
  io("uuid", x.uuid, kSparse);
  io("port", x.port, kSparse);
  io("peer", x.peer, kSparse);
}

void fields(auto& io, LimitCheck& x) {
  io("host", x.host);
  io("benchmark", x.benchmark);
  io("metric", x.metric);
  fields(io, x.part);
  io("value", x.value);
  io("interval", x.interval);
  io("found", x.found, kSparse);
  io("unit", x.unit, kSparse);
  io("min", x.min);
  io("max", x.max);
  io("verdict", x.verdict);
  io("basis", x.basis);
  io("reason", x.reason, kSparse);
  io("cause", x.cause, kSparse);
  io("at_fault", x.at_fault, kSparse);
}

/// These join the keys of whatever was judged.
void fields(auto& io, Acceptance& x) {
  io("verdict", x.verdict);
  io("expect", x.file, kSparse);
  io("quick", x.is_quick);
  io("nodes", x.nodes);
  io("checks", x.checks);
  io("untested", x.untested);
}

void fields(auto& io, TypicalFigure& x) {
  bool is_low = x.is_low();
  io("host", x.host);
  io("benchmark", x.benchmark);
  io("metric", x.metric);
  fields(io, x.part);
  io("unit", x.unit);
  io("value", x.value);
  io("peak", x.peak);
  io("expected", x.expected);
  io("low_below", x.low_below);
  io("low", is_low);
  io("source", x.source, kSparse);
}

}  // namespace wattmark::json
