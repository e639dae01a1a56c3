// Tells the workload's processes on a GPU from other people's.
#pragma once

#include <map>
#include <optional>

#include "model/event.hpp"

namespace wattmark {

class Strangers {
 public:
  /// Whatever descends from `supervisor` is the workload's.
  Strangers(int supervisor, bool shares_host_pids)
      : supervisor_(supervisor), shares_host_pids_(shares_host_pids) {}

  /// Something to record, the first time that there is. A PID that cannot be matched to a process
  /// here is never called a stranger.
  std::optional<Event> judge(int gpu, int pid, Seconds now);

 private:
  int supervisor_;
  bool shares_host_pids_;
  bool has_admitted_doubt_ = false;
  size_t reported_ = 0;
  std::map<std::pair<int, int>, bool> is_settled_;  ///< By GPU and PID.
};

}  // namespace wattmark
