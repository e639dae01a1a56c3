#include "analysis/own_energy.hpp"

#include "model/strf.hpp"

namespace wattmark {
namespace {

/// The part of the machine's CPUs that is the job's alone, if anything says.
std::optional<double> share_held(const RunAccumulator& recorded) {
  const RunHeader& header = recorded.header;
  if (const std::optional<double>& given = recorded.ledger.current().costing.share) return given;
  if (header.plan.is_whole_node) return 1;
  const std::optional<int> reserved = header.provenance.slurm.value_or(SlurmJob()).cpus;
  const int all = header.host.cpu_count.value_or(0);
  if (!reserved || all <= 0) return std::nullopt;
  return std::min(1.0, static_cast<double>(*reserved) / all);
}

/// Empty if the CPU's energy can be divided.
std::string_view why_undivided(const RunAccumulator& recorded, const EnergyParts& parts) {
  const auto covers_cpu = [](const GpuAccumulator& gpu) {
    return gpu.facts.power_scope != PowerScope::gpu;
  };
  if (std::ranges::any_of(recorded.gpus, covers_cpu))
    return "one sensor covers the GPU and the CPU, and a GPU is never divided";
  if (!parts.cpu_is_measured) return "CPU energy is an estimate of the job's own already";
  return "";
}

bool misses_own_processes(const Scope& scope) {
  return scope.trial->ending && scope.trial->ending->used_srun;
}

}  // namespace

Series record_own_energy(const RunAccumulator& recorded, const std::vector<Scope>& scopes,
                         const Series& energy, const EnergyParts& parts, Results& results) {
  const size_t count = scopes.size();
  if (recorded.header.origin) return energy;
  Series own(count);
  Series others(count);
  Series idle(count);
  Series charged = energy;
  std::string covers = "the same as energy";
  std::string_view reason = why_undivided(recorded, parts);
  if (reason.empty()) {
    reason = std::ranges::any_of(scopes, misses_own_processes)
                 ? "srun's tasks are not the command's children, so their CPU time is not known"
                 : "the job's CPU time is not known";
    const std::optional<double> held = share_held(recorded);
    covers = held ? strf("its own CPU time, and {:.3g}% of the idle CPUs' energy", *held * 100)
                  : "its own CPU time, and as large a share of the idle CPUs' energy";
    Series charged_cpu(count);
    for (size_t i = 0; i < count; ++i) {
      const std::optional<Figure>& cpu = parts.cpu[i];
      const std::optional<CpuShares> shares = recorded.shares.shares(scopes[i]);
      if (!cpu || !shares || misses_own_processes(scopes[i])) continue;
      const auto part = [&](double share) {
        return Figure{cpu->value * share, Source::estimated, cpu->partial};
      };
      own[i] = part(shares->own);
      others[i] = part(shares->others);
      idle[i] = part(shares->idle);
      charged_cpu[i] = part(shares->own + (held ? shares->idle * *held : shares->idle_by_use));
    }
    std::vector<Series> all{charged_cpu};
    if (!recorded.gpus.empty() || recorded.misses_gpus()) all.push_back(parts.gpus);
    if (!recorded.gpus.empty()) {
      const std::string gpus = counted(recorded.gpus.size(), "GPU");
      covers =
          has_any(own) ? strf("{}, {}", gpus, covers) : strf("only {}, since {}", gpus, reason);
    }
    charged = combine(all, Across::sum, count);
  } else if (parts.cpu_is_measured) {
    // RAPL covers every APU in the machine, and each GPU's own sensor covers only its own.
    charged = parts.gpus;
    covers = "its GPUs, with the CPUs that share their sensors";
  }
  for (std::optional<Figure>& figure : charged) {
    if (figure) figure->uncertainty.reset();
  }
  const bool are_trials = scopes.empty() || scopes[0].is_whole_trial;
  if (are_trials || recorded.ledger.current().costing.charged_on() == ChargedOn::own) {
    record(results, metric::kEnergyOwn, scopes, charged,
           has_any(energy) ? reason : "no sensor gave an energy figure", covers);
  }
  if (are_trials) {
    record(results, metric::kCpuEnergyOwn, scopes, own, reason);
    record(results, metric::kCpuEnergyOthers, scopes, others, reason);
    record(results, metric::kCpuEnergyIdle, scopes, idle, reason);
  }
  return charged;
}

}  // namespace wattmark
