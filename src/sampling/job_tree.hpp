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

#include "os/helper_process.hpp"
#include "os/process_table.hpp"
#include "os/shared_memory.hpp"

namespace wattmark {

class JobTree {
 public:
  JobTree();

  /// The supervisor calls these in this order. `first` is the command's process, or a container's
  /// first.
  void before_trial();
  void trial_started(int first, bool is_container);
  /// Call after collecting children, with the CPU time of those that were the trial's.
  void update(Seconds collected);
  /// Returns the CPU time that the collected processes leave out.
  Seconds trial_ended();

  /// For a sampler. Nothing between trials.
  std::optional<Seconds> cpu_time_so_far() const;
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
    std::atomic<double> peak_memory;
  };

  /// Empty between trials.
  std::vector<ProcessFacts> processes() const;

  int supervisor_;
  Shared<State> state_;
  Seconds at_start_;  ///< Of processes that earlier trials left running.
  HelperProcess watcher_;
};

}  // namespace wattmark
