#include "analysis/footprint.hpp"

#include "analysis/node_energy.hpp"
#include "analysis/own_energy.hpp"
#include "model/strf.hpp"

namespace wattmark {
namespace {

std::string why_no_rapl(const RunAccumulator& recorded) {
  const DevicesFound* found = recorded.devices.found_by(kCpuSampler);
  if (recorded.header.origin) return "the log has no values for the CPU";
  if (recorded.devices.found_by(kGraceSampler) != nullptr)
    return "Grace has no such rail, or it gave no usable reading in that time";
  if (found == nullptr) return "the search for CPU sensors did not finish";
  if (found->devices.empty()) return found->reason;
  return "RAPL has no such counter here, or it gave no usable reading";
}

struct CpuEnergy {
  Series series;
  std::string covers;
  bool is_measured = false;
};

CpuEnergy record_cpu_energy(const RunAccumulator& recorded, const std::vector<Scope>& scopes,
                            Results& results) {
  std::string reason = why_no_rapl(recorded);
  std::vector<Series> parts{recorded.devices.sum(DeviceKind::package, scopes),
                            recorded.devices.sum(DeviceKind::dram, scopes)};
  record(results, metric::kCpuPackageEnergy, scopes, parts[0], reason);
  record(results, metric::kDramEnergy, scopes, parts[1], reason);
  record(results, metric::kPlatformEnergy, scopes,
         recorded.devices.sum(DeviceKind::platform, scopes), reason);

  CpuEnergy cpu{.series = Series(scopes.size()), .is_measured = has_any(parts[0])};
  if (cpu.is_measured) {
    if (!has_any(parts[1])) parts.pop_back();
    cpu.covers = parts.size() == 2 ? "CPU packages and DRAM" : "CPU packages";
    if (recorded.devices.found_by(kGraceSampler) != nullptr)
      cpu.covers = "Grace CPUs and their memory";
    const DevicesFound* rapl = recorded.devices.found_by(kCpuSampler);
    if (rapl != nullptr && rapl->incomplete) parts.emplace_back(scopes.size());
    cpu.series = combine(parts, Across::sum, scopes.size());
  } else if (parts_of_energy(recorded.gpu_facts(), false).back().inside.empty()) {
    cpu.covers = strf("CPU time at {} W", kBusyCpu.value);
    cpu.series = scaled(
        series_over(scopes, [&](const Scope& scope) { return recorded.host.workload_time(scope); }),
        kBusyCpu.value, Source::estimated);
  } else {
    reason = "the GPU's sensor covers the CPU too, so it is part of gpu_energy";
  }
  record(results, metric::kCpuEnergy, scopes, cpu.series, reason, cpu.covers);
  return cpu;
}

Binned binned_energy_of(std::initializer_list<DeviceKind> kinds, const RunAccumulator& recorded,
                        const Scope& scope) {
  Binned all;
  for (const DeviceKind kind : kinds) {
    for (const EnergyMeter* meter : recorded.devices.of_kind(kind)) {
      for (const auto& [begin, joules] : meter->binned(scope)) all[begin] += joules;
    }
  }
  return all;
}

/// Adds a sensor's energy in the proportions of `shape`, or evenly if that says nothing, so that
/// the bins always add up to the figure that is reported.
void distribute(const std::optional<Figure>& energy, const Binned& shape, Usage& usage) {
  if (!energy) return;
  const Binned& weights = sum_of(shape) > 0 ? shape : usage.time;
  const double whole = sum_of(weights);
  for (const auto& [begin, weight] : weights) {
    usage.energy[begin] += energy->value * (weight / whole);
    usage.time.try_emplace(begin);
  }
}

double estimated_share_of(const std::vector<Series>& parts, const std::vector<Scope>& scopes,
                          const Metric& energy) {
  double estimated = 0;
  double all = 0;
  for (const Series& part : parts) {
    for (size_t i = 0; i < scopes.size(); ++i) {
      const std::optional<Figure>& figure = part[i];
      if (!figure || !scopes[i].is_counted) continue;
      all += figure->value;
      if (figure->source == Source::estimated) estimated += figure->value;
    }
  }
  if (all > 0) return estimated / all;
  return energy.source == Source::estimated ? 1 : 0;
}

}  // namespace

Profile time_profile(const RunAccumulator& recorded) {
  Profile time;
  if (!recorded.ledger.bins.are_used()) return time;
  recorded.timeline.split(Seconds(0), recorded.timeline.horizon(),
                          [&](size_t cell, Seconds begin, Seconds end) {
                            time.add(recorded.ledger.bins, cell, begin, end, (end - begin).value);
                          });
  return time;
}

Footprints record_energy(const RunAccumulator& recorded, const Profile& time,
                         const std::vector<Scope>& scopes, Results& results,
                         const std::optional<Diagnostic>& node_fault) {
  const CpuEnergy cpu = record_cpu_energy(recorded, scopes, results);
  const bool has_bins = recorded.ledger.bins.are_used();
  std::vector<Usage> unused(scopes.size());
  for (size_t i = 0; i < scopes.size(); ++i) {
    time.add_to(unused[i].time, scopes[i]);
    for (const auto& [begin, seconds] : unused[i].time) unused[i].energy[begin] = 0;
  }
  Footprints all{{.usage = unused}, {.usage = unused}, {.usage = unused}};
  std::vector<Series> parts;
  const auto add = [&](Series series, auto shape_of) {
    for (size_t i = 0; i < scopes.size() && has_bins; ++i)
      distribute(series[i], shape_of(scopes[i]), all.sensors.usage[i]);
    parts.push_back(std::move(series));
  };

  const std::vector<Device> devices = parts_of_energy(recorded.gpu_facts(), cpu.is_measured);
  size_t gpus = 0;
  std::vector<Series> of_gpus;
  for (size_t i = 0; i < recorded.gpus.size(); ++i) {
    const EnergyMeter& meter = recorded.gpus[i].energy;
    if (meter.device.inside.empty())
      of_gpus.push_back(series_over(scopes, [&](const Scope& s) { return meter.energy(s); }));
    if (devices[i].inside.empty()) {
      add(of_gpus.back(), [&](const Scope& s) { return meter.binned(s); });
      if (has_any(parts.back())) ++gpus;
    } else if (devices[i].inside != devices.back().id) {
      ++gpus;
    }
  }
  std::vector<std::string> covered;
  if (gpus > 0) covered.push_back(counted(gpus, "GPU"));
  if (recorded.misses_gpus()) {
    parts.emplace_back(scopes.size());
    of_gpus.emplace_back(scopes.size());
  }
  if (!devices.back().inside.empty()) {
    covered.emplace_back("the CPU that shares the GPU's sensor");
  } else if (!recorded.header.origin) {
    add(cpu.series, [&](const Scope& s) {
      return cpu.is_measured
                 ? binned_energy_of({DeviceKind::package, DeviceKind::dram}, recorded, s)
                 : recorded.host.binned_workload_time(s);
    });
    if (has_any(cpu.series)) covered.push_back(cpu.covers);
  }
  Series& energy = all.sensors.energy = combine(parts, Across::sum, scopes.size());
  // An estimate of the CPU's energy has no uncertainty to add to the GPUs'.
  for (std::optional<Figure>& figure : energy) {
    if (figure) figure->uncertainty.reset();
  }
  all.sensors.covers = join(covered, " + ");
  record(results, metric::kEnergy, scopes, energy, "no sensor gave an energy figure",
         all.sensors.covers);
  for (auto& [name, metric] : results.metrics) {
    if (name == metric::kEnergy.name)
      metric.estimated_share = estimated_share_of(parts, scopes, metric);
  }

  all.own.energy = record_own_energy(
      recorded, scopes, energy,
      {combine(of_gpus, Across::sum, scopes.size()), cpu.series, cpu.is_measured}, results);
  all.own.covers = "the job's own share";
  all.node.energy = record_node_energy(recorded, scopes, energy, node_fault, results);
  all.node.covers = "the whole node";
  for (size_t i = 0; i < scopes.size() && has_bins; ++i) {
    distribute(all.own.energy[i], all.sensors.usage[i].energy, all.own.usage[i]);
    distribute(all.node.energy[i], binned_energy_of({DeviceKind::node}, recorded, scopes[i]),
               all.node.usage[i]);
  }
  return all;
}

std::vector<Progress> profile_of(const RunAccumulator& recorded) {
  const std::vector<Scope> trials = recorded.timeline.trial_scopes();
  Results results;
  const Usage usage = record_energy(recorded, time_profile(recorded), trials, results, std::nullopt)
                          .sensors.over_all_scopes();
  if (results[metric::kEnergy] == nullptr || usage.energy.empty()) return {};
  const Bins& bins = recorded.ledger.bins;
  const Seconds first = trials.front().trial->begin;
  const Seconds length = std::min(trials.back().trial->end, recorded.timeline.horizon()) - first;
  std::vector<Progress> profile{{}};
  for (const auto& [begin, joules] : usage.energy) {
    const Period bin = bins.around(Seconds(begin));
    const Seconds from = bin.begin - bins.anchor() - first;
    const Joules before = profile.back().energy;
    if (from > profile.back().time) profile.push_back({from, before});
    profile.push_back({std::min(from + bin.length(), length), before + Joules(joules)});
  }
  return profile;
}

}  // namespace wattmark
