// The CPU time of all that one of Slurm's jobs runs on this node.
//
// Slurm makes the job's cgroup after the prolog and removes it before the epilog, so it has to be
// read in between, and what the job uses after the last reading is missed.
#pragma once

#include <map>
#include <optional>

#include "launch/watched_tree.hpp"
#include "os/files.hpp"
#include "slurm/hook_job.hpp"

namespace wattmark {

class JobCpuTime {
 public:
  JobCpuTime(const Path& sysfs, const HookJob& job);

  /// Returns whether anything of the job is on the node now.
  bool look();
  /// Nothing if none of it was ever seen.
  std::optional<Seconds> total() const;

 private:
  std::optional<Seconds> read_cgroup() const;
  bool look_at_steps();

  std::string job_;
  std::vector<Path> files_;  ///< Each place in which its cgroup's time could be.
  std::optional<Seconds> of_cgroup_;
  Seconds of_earlier_cgroups_;
  /// For a cluster that does not account with cgroups: the processes below each slurmstepd.
  std::map<int, std::pair<WatchedTree, Seconds>> steps_;
  std::optional<Seconds> of_earlier_steps_;
};

}  // namespace wattmark
