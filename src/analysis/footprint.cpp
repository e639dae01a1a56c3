#include "analysis/footprint.hpp"

#include "model/strf.hpp"

namespace wattmark {
namespace {

bool any_gpu_covers(const Evidence& evidence, PowerScope scope) {
  return std::any_of(evidence.gpus.begin(), evidence.gpus.end(),
                     [&](const GpuEvidence& gpu) { return gpu.facts.power_scope == scope; });
}

std::string why_no_rapl(const Evidence& evidence) {
  if (evidence.header.origin) return "the log has no values for the CPU";
  if (!evidence.zones_found) return "the search for CPU sensors did not finish";
  if (evidence.zones_found->zones.empty()) return evidence.zones_found->reason;
  return "RAPL has no such counter here, or it gave no usable reading";
}

struct CpuEnergy {
  Series series;
  std::string covers;
  bool is_measured = false;
};

CpuEnergy record_cpu_energy(const Evidence& evidence, const std::vector<Scope>& scopes,
                            Results& results) {
  const std::string reason = why_no_rapl(evidence);
  const auto record_zones = [&](const MetricKind& energy, Zone::Kind kind) {
    Series series =
        series_over(scopes, [&](const Scope& s) { return evidence.cpu.energy(kind, s); });
    record(results, energy, scopes, series, reason);
    return series;
  };
  std::vector<Series> parts{record_zones(metric::kCpuPackageEnergy, Zone::Kind::package),
                            record_zones(metric::kDramEnergy, Zone::Kind::dram)};
  record_zones(metric::kPlatformEnergy, Zone::Kind::platform);

  CpuEnergy cpu{.series = Series(scopes.size()), .is_measured = has_any(parts[0])};
  const bool inside_gpu =
      any_gpu_covers(evidence, PowerScope::module) || any_gpu_covers(evidence, PowerScope::apu);
  if (cpu.is_measured) {
    if (!has_any(parts[1])) parts.pop_back();
    cpu.covers = parts.size() == 2 ? "CPU packages and DRAM" : "CPU packages";
    if (evidence.zones_found && evidence.zones_found->incomplete) parts.emplace_back(scopes.size());
    cpu.series = combine(parts, Across::sum, scopes.size());
  } else if (!inside_gpu) {
    cpu.covers = strf("CPU time at {} W", kBusyCpu.value);
    cpu.series = scaled(
        series_over(scopes, [&](const Scope& scope) { return evidence.cpu.workload_time(scope); }),
        kBusyCpu.value, Source::estimated);
  }
  record(results, metric::kCpuEnergy, scopes, cpu.series,
         inside_gpu ? "the GPU's sensor covers the CPU too, so it is part of gpu_energy" : reason,
         cpu.covers);
  return cpu;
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

}  // namespace

Usage& Usage::operator+=(const Usage& other) {
  for (const auto& [begin, seconds] : other.time) time[begin] += seconds;
  for (const auto& [begin, joules] : other.energy) energy[begin] += joules;
  return *this;
}

Usage Footprint::over_all_scopes() const {
  Usage all;
  for (const Usage& each : usage) all += each;
  return all;
}

Profile time_profile(const Evidence& evidence) {
  Profile time;
  if (!evidence.ledger.bins.are_used()) return time;
  evidence.timeline.split(Seconds(0), evidence.timeline.horizon(),
                          [&](size_t cell, Seconds begin, Seconds end) {
                            time.add(evidence.ledger.bins, cell, begin, end, (end - begin).value);
                          });
  return time;
}

Footprint record_energy(const Evidence& evidence, const Profile& time,
                        const std::vector<Scope>& scopes, Results& results) {
  const CpuEnergy cpu = record_cpu_energy(evidence, scopes, results);

  Footprint footprint{.usage = std::vector<Usage>(scopes.size())};
  for (size_t i = 0; i < scopes.size(); ++i) {
    Usage& usage = footprint.usage[i];
    time.add_to(usage.time, scopes[i]);
    for (const auto& [begin, seconds] : usage.time) usage.energy[begin] = 0;
  }
  std::vector<Series> parts;
  const auto add = [&](Series series, auto shape_of) {
    for (size_t i = 0; i < scopes.size() && evidence.ledger.bins.are_used(); ++i)
      distribute(series[i], shape_of(scopes[i]), footprint.usage[i]);
    parts.push_back(std::move(series));
  };

  // Whichever sensor is inside another is left out of the sum.
  size_t gpus = 0;
  for (const GpuEvidence& gpu : evidence.gpus) {
    if (gpu.facts.power_scope == PowerScope::apu && cpu.is_measured) continue;
    if (gpu.energy_is_with) {
      ++gpus;
      continue;
    }
    add(series_over(scopes, [&](const Scope& s) { return gpu.energy.energy(s); }),
        [&](const Scope& s) { return gpu.energy.binned(s); });
    if (has_any(parts.back())) ++gpus;
  }
  std::vector<std::string> covered;
  if (gpus > 0) covered.push_back(counted(gpus, "GPU"));
  if (evidence.misses_gpus()) parts.emplace_back(scopes.size());
  if (cpu.covers.empty() || any_gpu_covers(evidence, PowerScope::module)) {
    covered.emplace_back("the CPU that shares the GPU's sensor");
  } else if (!evidence.header.origin) {
    add(cpu.series, [&](const Scope& s) {
      return cpu.is_measured ? evidence.cpu.binned_energy(s) : evidence.cpu.binned_workload_time(s);
    });
    if (has_any(cpu.series)) covered.push_back(cpu.covers);
  }
  footprint.energy = combine(parts, Across::sum, scopes.size());
  footprint.covers = join(covered, " + ");
  record(results, metric::kEnergy, scopes, footprint.energy, "no sensor gave an energy figure",
         footprint.covers);
  return footprint;
}

}  // namespace wattmark
