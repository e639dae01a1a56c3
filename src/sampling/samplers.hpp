// The samplers of a run. They are separate processes, so that a stuck GPU driver or a slow meter
// costs no other readings.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "sampling/job_tree.hpp"
#include "sampling/sampler.hpp"

namespace wattmark {

/// How a run gets access to the GPU driver.
struct DriverAccess {
  Seconds wait{20};  ///< For it to start.
  /// Called with a message if the wait is long enough to notice.
  std::function<void(const std::string&)> announce;
  std::shared_ptr<Sampler> kept;

  /// Makes the runs that are given this, or a copy, share one sampler. They all measure the GPUs of
  /// the first.
  void keep_between_runs();
};

class Samplers {
 public:
  /// `context`, `driver` and `job` must outlive this.
  Samplers(const ProbeContext& context, const DriverAccess& driver, const JobTree& job,
           const Sampler::Report& report);
  Samplers(const Samplers&) = delete;
  Samplers& operator=(const Samplers&) = delete;
  ~Samplers();

  /// Waits for the GPU driver to start. Whenever the descriptor `signals` is readable,
  /// `is_interrupted` is asked whether to go on.
  void await_driver(int signals, const std::function<bool()>& is_interrupted);

  /// Returns when all have read their counters, or have had their time. Throws, before the first
  /// trial only, if the plan names a GPU that is not there.
  void read_at_start();
  void workload_started(int pid) { gpu_.state().workload_pid = pid; }
  void service_started(int pid) { cpu().state().service_pid = pid; }
  void follow();
  void spare_disk();
  void read_at_mark();
  void ask_at_end();
  void await_end();

  /// Whether a signal that reached us also reached the rest of our process group. The CPU sampler
  /// is in that group and does nothing about signals but note them.
  bool witnessed(int signal);

  std::vector<SpooledFile> files();
  void check();
  void check_exits();
  /// 0 or the errno of a failed write.
  int write_error();

  /// Returns their CPU time.
  Seconds stop();

 private:
  Sampler& cpu() { return others_.front(); }
  void await_gpu(Seconds for_a_call);

  const ProbeContext& context_;
  const DriverAccess& driver_;
  Sampler::Report report_;
  std::shared_ptr<Sampler> gpu_owner_;
  Sampler& gpu_;
  std::deque<Sampler> others_;
  std::deque<Sampler> slow_;  ///< Only the run's start and end wait for them.
  std::vector<Sampler*> all_;
  Seconds began_ = boot_time();
  bool is_first_trial_ = true;
  bool has_stopped_ = false;
};

}  // namespace wattmark
