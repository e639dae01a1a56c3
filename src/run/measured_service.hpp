// A plan's service, with its output saved as a job's is, so that it never waits for a disk either.
#pragma once

#include "launch/service.hpp"
#include "run/job_output.hpp"

namespace wattmark {

class MeasuredService {
 public:
  MeasuredService();

  std::vector<SpooledFile> files() { return output_.files(); }

  /// Returns when it is ready or `is_interrupted`. Throws if it ends or times out first.
  void start(const ServiceCommand& command, const Named<std::string>& environment,
             SignalRelay& signals, const std::function<bool()>& is_interrupted);
  /// The root of its processes, or 0.
  int pid() const { return service_ ? service_->pid() : 0; }
  /// Null unless it is running.
  OutputRelay* relay() { return relay_.get(); }

  void stop(SignalRelay& signals);

 private:
  JobOutput output_;
  std::unique_ptr<OutputRelay> relay_;
  std::optional<RunningService> service_;
  bool is_ready_ = false;
  std::string early_output_;
};

}  // namespace wattmark
