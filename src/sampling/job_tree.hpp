// The CPU time and the memory of all of a job's processes.
//
// The kernel adds a process's CPU time to its parent's when the parent waits for it. That leaves
// out what is still running when the command ends, such as Python's forkserver with all its
// workers' time, and the children of a daemon that ignores SIGCHLD, whose time can only be sampled.
//
// Adding up memory walks each process's page tables, which can take a second or block. So a helper
// process, `wm-memory`, does the sampling, and no energy counter waits for it.
#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "model/run.hpp"
#include "os/helper_process.hpp"
#include "os/process_table.hpp"
#include "os/shared_memory.hpp"

namespace wattmark {

class JobTree {
 public:
  explicit JobTree(const Plan& plan);

  /// The supervisor calls these in this order. `first` is the command's process, or a container's
  /// first.
  void before_trial();
  void trial_started(int first, bool is_container);
  /// Call after collecting children, with the CPU time of those that were the trial's. For an
  /// attached job, with all of its CPU time so far.
  void update(Seconds collected);
  /// Returns the CPU time that the collected processes leave out.
  Seconds trial_ended();

  bool used_srun() const { return state_->used_srun; }

  /// The rest is for a sampler. Empty between trials, unless the job is attached.
  std::vector<ProcessFacts> processes() const;
  /// Nothing between trials.
  std::optional<Seconds> cpu_time_so_far() const;
  /// For how much of the trial some process was seen to be blocked on I/O.
  Seconds disk_wait_so_far() const { return Seconds(state_->disk_wait); }
  /// The most memory that was seen since the last call.
  std::optional<Bytes> take_peak_memory() const;

  /// Returns the helper's CPU time.
  Seconds stop();

 private:
  class Watcher;
  struct State {
    std::atomic<int> first;  ///< 0 between trials.
    std::atomic<bool> is_container;
    std::array<std::atomic<int>, 64> helpers;  ///< The supervisor's children that are not the job.
    std::atomic<double> offset;                ///< To add to the time of the living processes.
    std::atomic<bool> has_unwaited;            ///< There are processes that nobody will wait for.
    std::atomic<double> unwaited_time;         ///< Of those that have gone.
    std::atomic<double> ranks_at_start;        ///< The CPU time of the other ranks.
    std::atomic<double> peak_memory;
    std::atomic<double> disk_wait;
    std::atomic<bool> used_srun;
  };

  std::vector<ProcessFacts> processes_of_ranks() const;

  int supervisor_;
  /// The job's first process, if wattmark did not start it. 0 if no one process is the first.
  std::optional<int> attached_;
  std::vector<int> ranks_;
  Shared<State> state_;
  Seconds at_start_;  ///< Of processes that earlier trials left running.
  HelperProcess watcher_;
};

}  // namespace wattmark
