// Where a run came from: who ran it, from which code, and in which batch job.
#pragma once

#include <optional>
#include <string>

#include "model/lists.hpp"
#include "model/units.hpp"

namespace wattmark {

struct GitState {
  std::string commit;
  std::optional<bool> dirty;  ///< A tracked file differs from the commit. Nothing if git was slow.
};

/// A text that Slurm did not give is empty.
struct SlurmJob {
  std::string job;
  std::string account;
  std::string partition;
  std::string array_task;
  std::optional<int> nodes;
  std::optional<int> step_tasks;  ///< Set if the command is one of several tasks of srun.
  std::optional<int> gpus_per_task;
  std::optional<int> ranks;     ///< How many of those the run measured, if more than one.
  std::optional<int> restarts;  ///< How often the job had been requeued, if at all.
  std::optional<Bytes> memory_per_cpu;

  /// What was reserved for this command alone. Nothing if other tasks on the node share it.
  std::optional<int> cpus;
  std::optional<int> tasks;  ///< If those CPUs were asked for as several tasks.
  std::optional<Bytes> memory;
  std::optional<Seconds> time_limit;
  std::optional<Seconds> unix_start;  ///< Of the job, which may be well before the run's.
};

struct Provenance {
  Named<std::string> tags;
  std::string user;
  std::optional<GitState> git;
  std::optional<SlurmJob> slurm;
};

}  // namespace wattmark
