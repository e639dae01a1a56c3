// A plan's service. A helper process starts it and stops it, so it ends even if wattmark is killed.
#pragma once

#include <functional>

#include "model/run.hpp"
#include "os/helper_process.hpp"

namespace wattmark {

class RunningService {
 public:
  /// `output` is the descriptor for both of its streams.
  RunningService(const ServiceCommand& service, const Named<std::string>& environment, int output);
  ~RunningService();

  /// Throws if it ends or times out first. `read_output` gives what it has printed so far, and is
  /// told whether it has ended.
  void await_ready(const std::function<bool()>& is_interrupted,
                   const std::function<std::string(bool)>& read_output) const;
  /// The root of its processes.
  int pid() const { return process_.pid(); }

 private:
  const ServiceCommand& service_;
  HelperProcess process_;
};

}  // namespace wattmark
