// A plan's service. A helper process starts it and stops it, so it ends even if wattmark is killed.
#pragma once

#include <functional>

#include "model/run.hpp"
#include "os/files.hpp"
#include "os/helper_process.hpp"

namespace wattmark {

class RunningService {
 public:
  /// Its output goes to `log`.
  RunningService(const ServiceCommand& service, const Named<std::string>& environment,
                 const Path& log);
  ~RunningService();

  /// Throws if it ends or times out first.
  void await_ready(const std::function<bool()>& is_interrupted) const;
  /// The root of its processes.
  int pid() const { return process_.pid(); }

 private:
  const ServiceCommand& service_;
  Path log_;
  HelperProcess process_;
};

}  // namespace wattmark
