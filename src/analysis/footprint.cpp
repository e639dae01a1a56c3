#include "analysis/footprint.hpp"

#include "model/strf.hpp"

namespace wattmark {
namespace {

std::string why_no_rapl(const RunAccumulator& recorded) {
  const DevicesFound* found = recorded.devices.found_by(kCpuSampler);
  if (recorded.header.origin) return "the log has no values for the CPU";
  if (found == nullptr) return "the search for CPU sensors did not finish";
  if (found->devices.empty()) return found->reason;
  return "RAPL has no such counter here, or it gave no usable reading";
}

void record_separate_meters(const RunAccumulator& recorded, const std::vector<Scope>& scopes,
                            Results& results) {
  for (const SeparateMeter& meter : kSeparateMeters) {
    std::string reason = why_no_rapl(recorded);
    if (meter.device != DeviceKind::platform) {
      // Few machines have one, so its absence is worth a reason only where there is one.
      if (recorded.devices.of_kind(meter.device).empty()) continue;
      reason = "its meter gave no usable reading, or the time was too short for it";
    }
    record(results, meter.energy, scopes, recorded.devices.sum(meter.device, scopes), reason);
    if (meter.mean_power)
      record(results, *meter.mean_power, scopes,
             recorded.devices.sum(meter.device, scopes, &EnergyMeter::mean_power), reason);
  }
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
  record_separate_meters(recorded, scopes, results);

  CpuEnergy cpu{.series = Series(scopes.size()), .is_measured = has_any(parts[0])};
  if (cpu.is_measured) {
    if (!has_any(parts[1])) parts.pop_back();
    cpu.covers = parts.size() == 2 ? "CPU packages and DRAM" : "CPU packages";
    if (recorded.devices.found_by(kCpuSampler)->incomplete) parts.emplace_back(scopes.size());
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

Binned binned_cpu_energy(const RunAccumulator& recorded, const Scope& scope) {
  Binned all;
  for (const DeviceKind kind : {DeviceKind::package, DeviceKind::dram}) {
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

Footprint record_energy(const RunAccumulator& recorded, const Profile& time,
                        const std::vector<Scope>& scopes, Results& results) {
  const CpuEnergy cpu = record_cpu_energy(recorded, scopes, results);

  Footprint footprint{.usage = std::vector<Usage>(scopes.size())};
  for (size_t i = 0; i < scopes.size(); ++i) {
    Usage& usage = footprint.usage[i];
    time.add_to(usage.time, scopes[i]);
    for (const auto& [begin, seconds] : usage.time) usage.energy[begin] = 0;
  }
  std::vector<Series> parts;
  const auto add = [&](Series series, auto shape_of) {
    for (size_t i = 0; i < scopes.size() && recorded.ledger.bins.are_used(); ++i)
      distribute(series[i], shape_of(scopes[i]), footprint.usage[i]);
    parts.push_back(std::move(series));
  };

  const std::vector<Device> devices = parts_of_energy(recorded.gpu_facts(), cpu.is_measured);
  size_t gpus = 0;
  for (size_t i = 0; i < recorded.gpus.size(); ++i) {
    const EnergyMeter& meter = recorded.gpus[i].energy;
    if (devices[i].inside.empty()) {
      add(series_over(scopes, [&](const Scope& s) { return meter.energy(s); }),
          [&](const Scope& s) { return meter.binned(s); });
      if (has_any(parts.back())) ++gpus;
    } else if (devices[i].inside != devices.back().id) {
      ++gpus;
    }
  }
  std::vector<std::string> covered;
  if (gpus > 0) covered.push_back(counted(gpus, "GPU"));
  if (recorded.misses_gpus()) parts.emplace_back(scopes.size());
  if (!devices.back().inside.empty()) {
    covered.emplace_back("the CPU that shares the GPU's sensor");
  } else if (!recorded.header.origin) {
    add(cpu.series, [&](const Scope& s) {
      return cpu.is_measured ? binned_cpu_energy(recorded, s)
                             : recorded.host.binned_workload_time(s);
    });
    if (has_any(cpu.series)) covered.push_back(cpu.covers);
  }
  footprint.energy = combine(parts, Across::sum, scopes.size());
  // An estimate of the CPU's energy has no uncertainty to add to the GPUs'.
  for (std::optional<Figure>& figure : footprint.energy) {
    if (figure) figure->uncertainty.reset();
  }
  footprint.covers = join(covered, " + ");
  record(results, metric::kEnergy, scopes, footprint.energy, "no sensor gave an energy figure",
         footprint.covers);
  for (auto& [name, energy] : results.metrics) {
    if (name == metric::kEnergy.name)
      energy.estimated_share = estimated_share_of(parts, scopes, energy);
  }
  return footprint;
}

std::vector<Progress> profile_of(const RunAccumulator& recorded) {
  const std::vector<Scope> trials = recorded.timeline.trial_scopes();
  Results results;
  const Usage usage =
      record_energy(recorded, time_profile(recorded), trials, results).over_all_scopes();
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
