#include "advice/wait_cause.hpp"

#include <cmath>

#include "advice/advice.hpp"
#include "model/strf.hpp"
#include "present/quantities.hpp"

namespace wattmark {
namespace {

constexpr double kOftenBlocked = 0.3;
constexpr double kHeavyTraffic = 20e6;  ///< Bytes a second.

WaitCause waiting_for_disk(double blocked, double read, double written) {
  const bool writes = written > read;
  std::vector<std::string> facts;
  if (blocked >= kOftenBlocked)
    facts.push_back(strf("was blocked on I/O for {} of the time", share_in_words(blocked)));
  if (read + written > 0)
    facts.push_back(
        strf("{} {}", writes ? "wrote" : "read", quantity(std::max(read, written), "B/s")));
  return {strf(" It waited for the disk: the job {}.", join(facts, " and ")),
          writes
              ? "Write checkpoints and logs less often, or to the node's own disk."
              : "Copy the data to the node's own disk or to /dev/shm first, in a few large files.",
          advice_code::kIoBound};
}

WaitCause waiting_for_cpu(const RunHeader& run, double cpus, double queued) {
  const std::optional<SlurmJob>& slurm = run.provenance.slurm;
  const int usable = slurm && slurm->cpus ? *slurm->cpus : run.host.usable_cpu_count.value_or(0);
  const bool has_queue = queued >= 0.5 && queued >= cpus * 0.25;
  const std::string evidence =
      strf(" It waited for the CPU: the job kept {:.1f}{} CPUs busy{}.", cpus,
           usable > 0 ? strf(" of its {}", usable) : "",
           has_queue ? strf(", and {:.1f} more threads were waiting for one", queued) : "");
  if (!has_queue && (usable == 0 || cpus < usable * 0.85))
    return {evidence,
            "Prepare the data in more processes (in PyTorch, the DataLoader's num_workers)."};

  const int on_machine = run.host.cpu_count.value_or(usable);
  if (usable >= on_machine) {
    return {evidence,
            "This machine has no more, so prepare the data beforehand or on the GPU, and stop "
            "other work."};
  }
  // Several tasks share a node's CPUs in a way that is not known here.
  if (!slurm || slurm->tasks || slurm->step_tasks) return {evidence, "Give it more CPUs."};
  const double wanted =
      std::min<double>(std::max(std::ceil(cpus + queued), 2.0 * usable), on_machine);
  return {evidence, strf("Give it more CPUs (#SBATCH --cpus-per-task={:.0f}).", wanted)};
}

}  // namespace

WaitCause cause_of_waiting(const RunAccumulator& recorded, const Periods& working, double idle) {
  const auto rate_of = [&](Channel channel) {
    return mean_over(recorded.job.rate_of(channel), working).value();
  };
  const std::optional<double> cpus = rate_of(Channel::workload_cpu);
  if (!cpus || !sees_all_processes(recorded))
    return {"",
            "See whether the CPU or the disk holds it up: start the job itself with wattmark run."};
  const double read = rate_of(Channel::workload_read).value_or(0);
  const double written = rate_of(Channel::workload_written).value_or(0);
  const double blocked = std::min(rate_of(Channel::workload_disk_wait).value_or(0), 1.0);
  const double queued = rate_of(Channel::workload_cpu_wait).value_or(0);
  const bool cpu_fills_the_wait = *cpus + queued >= idle * 0.7;
  if (blocked >= kOftenBlocked || (read + written >= kHeavyTraffic && !cpu_fills_the_wait))
    return waiting_for_disk(blocked, read, written);
  if (cpu_fills_the_wait) return waiting_for_cpu(recorded.header, *cpus, queued);
  return {strf(" The job kept only {:.1f} CPUs busy, so it waited for something else, such as the "
               "network or requests.",
               *cpus),
          "Find the wait with a profiler, or give it more work at once."};
}

}  // namespace wattmark
