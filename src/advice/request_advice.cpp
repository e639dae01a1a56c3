// What a job asked of Slurm and did not use. None of it has an energy: what it costs is time in the
// queue, and hardware that others could have had.

#include <cmath>

#include "advice/advice.hpp"
#include "meters/statistics.hpp"
#include "model/strf.hpp"
#include "present/quantities.hpp"

namespace wattmark {
namespace {

constexpr double kGibibyte = kMebibyte * 1024;

/// The memory of several processes is sampled, so a brief peak may have been missed.
constexpr double kMemoryHeadroom = 1.5;

std::optional<Bytes> peak_memory_of(const Summary& run) {
  const Metric* used = run.results[metric::kTreeMemoryMax];
  if (used == nullptr || used->partial || used->values.empty()) return std::nullopt;
  return Bytes(std::ranges::max(used->values));
}

std::optional<Advice> check_cpu_request(const RunAccumulator& recorded, const Summary& run,
                                        const SlurmJob& job) {
  const Metric* cpu_time = run.results[metric::kCpuTime];
  if (!job.cpus || cpu_time == nullptr || cpu_time->partial) return std::nullopt;
  const double mean_use = cpu_time->value / run.results.value_or_zero(metric::kWallTime);
  // A job that needs its CPUs for a tenth of the time would be slowed much by having fewer.
  std::vector<double> uses;
  recorded.job.rate_of(Channel::workload_cpu)
      .for_each({Seconds(0), run.elapsed}, [&](Period, const TimeMean& bin) {
        if (const std::optional<double> use = bin.value()) uses.push_back(*use);
      });
  if (uses.empty()) return std::nullopt;
  const double needed = std::max(std::ceil(std::max(quantile(uses, 0.9), mean_use) - 0.1), 1.0);
  if (needed > *job.cpus * 0.65) return std::nullopt;
  const double tasks = std::ceil(needed * job.tasks.value_or(1) / *job.cpus);
  if (job.tasks && tasks >= *job.tasks) return std::nullopt;
  const double for_each_rank = std::ceil(needed / job.ranks.value_or(1));
  if (for_each_rank * job.ranks.value_or(1) >= *job.cpus) return std::nullopt;
  std::string line =
      job.tasks ? strf("--ntasks={:.0f}", tasks) : strf("--cpus-per-task={:.0f}", for_each_rank);
  // Memory that comes with each CPU would go with it.
  if (job.memory_per_cpu) {
    const std::optional<Bytes> peak = peak_memory_of(run);
    const Bytes each = (peak ? *peak * kMemoryHeadroom : *job.memory_per_cpu * *job.cpus) / needed;
    if (each > *job.memory_per_cpu)
      line += strf(" --mem-per-cpu={:.0f}G", std::ceil(each.value / kGibibyte));
  }
  return Advice{std::string(advice_code::kCpusUnused),
                strf("The job has {} CPUs, and kept {:.1f} busy on average.", *job.cpus, mean_use),
                strf("Ask for fewer (#SBATCH {}), or have it use more threads.", line)};
}

std::optional<Advice> check_memory_request(const Summary& run, const SlurmJob& job) {
  const std::optional<Bytes> peak = peak_memory_of(run);
  if (!job.memory || !peak) return std::nullopt;
  // A job that has all of a node's CPUs keeps its memory from nobody.
  if (job.cpus && job.cpus == run.host.cpu_count && job.memory <= run.host.memory &&
      job.memory >= run.host.memory.value_or(Bytes(0)) * 0.85)
    return std::nullopt;
  const double needed = std::ceil(peak->value * kMemoryHeadroom / kGibibyte);
  if (*peak > *job.memory / 2 || job.memory->value / kGibibyte < needed + 2) return std::nullopt;
  return Advice{
      std::string(advice_code::kRequestTooLarge),
      strf("The job has {} of memory, and was seen to use {}. A brief peak could be higher.",
           quantity(job.memory->value, "B"), quantity(peak->value, "B")),
      strf("Try less (#SBATCH --mem={:.0f}G), and it may start sooner.", needed)};
}

std::optional<Advice> check_time_request(const Summary& run, const SlurmJob& job) {
  constexpr Seconds kStep{300};
  if (!job.time_limit || !job.unix_start || *job.unix_start > run.unix_start + kStep)
    return std::nullopt;
  const Seconds used = std::max(run.unix_start - *job.unix_start, Seconds(0)) + run.elapsed;
  const Seconds needed = kStep * std::ceil(used * 1.25 / kStep);
  if (used > *job.time_limit / 2 || *job.time_limit - needed < kStep * 6) return std::nullopt;
  return Advice{std::string(advice_code::kRequestTooLarge),
                strf("The job has a limit of {}, and had used {} when this command ended.",
                     quantity(job.time_limit->value, "s"), quantity(used.value, "s")),
                strf("If nothing long follows, ask for less (#SBATCH --time={:.0f}:{:02.0f}:00), "
                     "and it may start sooner.",
                     std::floor(needed.value / 3600), std::fmod(needed.value / 60, 60))};
}

}  // namespace

std::vector<Advice> advise_on_request(const RunAccumulator& recorded, const Summary& run) {
  const std::optional<SlurmJob>& job = run.provenance.slurm;
  // A job that was cut short, or a part of one, does not show what the whole needs.
  if (!job || run.status != Status::ok || run.attached_pid || run.is_job_record) return {};
  std::vector<std::optional<Advice>> found;
  if (sees_all_processes(recorded))
    found = {check_cpu_request(recorded, run, *job), check_memory_request(run, *job)};
  found.push_back(check_time_request(run, *job));
  std::vector<Advice> advice;
  for (const std::optional<Advice>& each : found) {
    if (each) advice.push_back(*each);
  }
  return advice;
}

}  // namespace wattmark
