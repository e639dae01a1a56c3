// One of Slurm's jobs as a workload: it lasts from the prolog until the epilog calls.
#pragma once

#include <memory>

#include "launch/workload.hpp"
#include "slurm/job_cpu_time.hpp"

namespace wattmark {

/// How long a hook waits for the recorder. It goes on by itself after that.
inline constexpr Seconds kLongestHookWait{0.9};

/// The recorder's end of the socket on which the epilog calls.
class EpilogListener {
 public:
  /// `folder` must be one that only root can use. A recorder that is still there for this job, as
  /// when an epilog was lost before a requeue, is told to stop.
  EpilogListener(const Path& folder, const HookJob& job);
  EpilogListener(const EpilogListener&) = delete;
  EpilogListener& operator=(const EpilogListener&) = delete;
  /// Lets the epilog return.
  ~EpilogListener();

  int descriptor() const { return listener_.get(); }
  /// How the job ended, as Slurm's "CODE:SIGNAL", or other text if it did not say. Nothing if the
  /// epilog has not called.
  std::optional<std::string> take_call();

 private:
  Path address_;
  Descriptor listener_;
  Descriptor caller_;
};

/// Returns false if no recorder listens, as for a job that began before the hooks were installed.
bool call_recorder(const Path& folder, const HookJob& job, const std::string& ending);

struct JobWatchOptions {
  Seconds prolog_began;  ///< On the boot clock.
  /// It ends when nothing of the job has been on the node for so long, in case no epilog comes.
  Seconds give_up_after;
};

/// `listener` must outlive it.
std::unique_ptr<Workload> make_job_watch(JobCpuTime cpu_time, EpilogListener& listener,
                                         const JobWatchOptions& options);

}  // namespace wattmark
