#include "analysis/footprint.hpp"

#include "model/strf.hpp"

namespace wattmark {
namespace {

bool any_in(const Series& series) {
  return std::any_of(series.begin(), series.end(),
                     [](const auto& each) { return each.has_value(); });
}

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
  const auto record_zones = [&](std::string_view name, Zone::Kind kind) {
    Series series =
        series_over(scopes, [&](const Scope& s) { return evidence.cpu.energy(kind, s); });
    record(results, {name, "J", Better::lower, true}, scopes, series, reason);
    return series;
  };
  std::vector<Series> parts{record_zones("cpu_package_energy", Zone::Kind::package),
                            record_zones("dram_energy", Zone::Kind::dram)};
  record_zones("platform_energy", Zone::Kind::platform);

  CpuEnergy cpu{.series = Series(scopes.size()), .is_measured = any_in(parts[0])};
  const bool inside_gpu =
      any_gpu_covers(evidence, PowerScope::module) || any_gpu_covers(evidence, PowerScope::apu);
  if (cpu.is_measured) {
    if (!any_in(parts[1])) parts.pop_back();
    cpu.covers = parts.size() == 2 ? "CPU packages and DRAM" : "CPU packages";
    if (evidence.zones_found && evidence.zones_found->incomplete) parts.emplace_back(scopes.size());
    cpu.series = combine(parts, Across::sum, scopes.size());
  } else if (!inside_gpu) {
    cpu.covers = strf("CPU time at {} W", kBusyCpu.value);
    cpu.series = scaled(
        series_over(scopes, [&](const Scope& scope) { return evidence.cpu.workload_time(scope); }),
        kBusyCpu.value, Source::estimated);
  }
  record(results, {"cpu_energy", "J", Better::lower, true}, scopes, cpu.series,
         inside_gpu ? "the GPU's sensor covers the CPU too, so it is part of gpu_energy" : reason,
         cpu.covers);
  return cpu;
}

void record_per_unit(const std::vector<Scope>& scopes, const Work& work, const Series& energy,
                     const Series& carbon, Results& results) {
  const auto add = [&](std::string_view name, std::string_view unit, Series series) {
    // A trial that did not succeed did an unknown share of the work.
    bool any_succeeded = false;
    for (size_t i = 0; i < scopes.size(); ++i) {
      if (!scopes[i].trial->succeeded()) series[i].reset();
      any_succeeded = any_succeeded || (scopes[i].trial->succeeded() && scopes[i].is_counted);
    }
    record(results, {name, strf("{}/{}", unit, work.unit), Better::lower}, scopes,
           scaled(std::move(series), 1 / work.amount),
           any_succeeded ? "there is no energy figure" : "no trial finished its work");
  };
  add("time_per_unit", "s", series_over(scopes, [](const Scope& scope) {
        return std::optional(Figure{scope.duration.value});
      }));
  add("energy_per_unit", "J", energy);
  add("carbon_per_unit", "g", carbon);
}

}  // namespace

void record_footprint(const Evidence& evidence, const std::vector<Scope>& scopes,
                      const std::optional<Work>& work, Results& results) {
  const CpuEnergy cpu = record_cpu_energy(evidence, scopes, results);

  // Whichever sensor is inside another is left out of the sum.
  std::vector<Series> parts;
  size_t gpus = 0;
  for (const GpuEvidence& gpu : evidence.gpus) {
    if (gpu.facts.power_scope == PowerScope::apu && cpu.is_measured) continue;
    parts.push_back(series_over(scopes, [&](const Scope& s) { return gpu.energy.energy(s); }));
    if (any_in(parts.back())) ++gpus;
  }
  std::vector<std::string> covered;
  if (gpus > 0) covered.push_back(counted(gpus, "GPU"));
  if (evidence.misses_gpus()) parts.emplace_back(scopes.size());
  if (cpu.covers.empty() || any_gpu_covers(evidence, PowerScope::module)) {
    covered.emplace_back("the CPU that shares the GPU's sensor");
  } else if (!evidence.header.origin) {
    parts.push_back(cpu.series);
    if (any_in(cpu.series)) covered.push_back(cpu.covers);
  }
  const Series energy = combine(parts, Across::sum, scopes.size());
  const std::string covers = join(covered, " + ");
  record(results, {"energy", "J", Better::lower, true}, scopes, energy,
         "no sensor gave an energy figure", covers);

  const CarbonSource& grid = evidence.header.plan.carbon;
  const Series carbon = scaled(energy, (Joules(grid.pue) * grid.intensity).value,
                               grid.is_average ? Source::estimated : Source::measured);
  record(results, {"carbon", "g", Better::lower, true}, scopes, carbon, "there is no energy figure",
         covers);
  if (work) record_per_unit(scopes, *work, energy, carbon, results);
}

}  // namespace wattmark
