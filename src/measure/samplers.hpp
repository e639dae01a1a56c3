// The two samplers of a run. They are separate processes so that a stuck GPU driver costs no CPU
// readings.
#pragma once

#include <vector>

#include "measure/sampler.hpp"

namespace wattmark {

class Samplers {
 public:
  /// `context` must outlive this.
  Samplers(const ProbeContext& context, const Sampler::Report& report);

  /// Returns when both have read their counters, or have had their time. Throws, before the first
  /// trial only, if the plan names a GPU that is not there.
  void read_at_start();
  void workload_started(int pid) { gpu_.state().workload_pid = cpu_.state().workload_pid = pid; }
  void follow() { gpu_.state().is_followed = cpu_.state().is_followed = true; }
  void spare_disk() { gpu_.state().spares_disk = cpu_.state().spares_disk = true; }
  void read_at_mark();
  void ask_at_end();
  void await_end();

  /// Whether a signal that reached us also reached the rest of our process group. The CPU sampler
  /// is in that group and does nothing about signals but note them.
  bool witnessed(int signal);

  void check();
  bool collect(const Exit& exit);
  std::vector<int> pids() const;
  /// 0 or the errno of a failed write.
  int write_error();

  /// Returns their CPU time.
  Seconds stop();

 private:
  Sampler::Report report_;
  Sampler gpu_;
  Sampler cpu_;
  bool is_first_trial_ = true;
};

}  // namespace wattmark
