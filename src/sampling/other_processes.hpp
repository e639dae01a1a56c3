// Tells the workload's processes on a GPU from other people's.
#pragma once

#include <atomic>
#include <map>
#include <optional>

#include "model/event.hpp"

namespace wattmark {

class OtherProcesses {
 public:
  /// Whatever descends from `supervisor` is the workload's, as is whatever descends from `root`,
  /// which in a container is not our descendant, or from one of `ranks`.
  OtherProcesses(int supervisor, const std::atomic<int>& root, bool shares_host_pids,
                 std::vector<int> ranks = {})
      : supervisor_(supervisor),
        root_(root),
        shares_host_pids_(shares_host_pids),
        ranks_(std::move(ranks)) {}

  /// Something to record, the first time that there is. A PID that cannot be matched to a process
  /// here is never reported as someone else's.
  std::optional<Event> judge(int gpu, int pid, Seconds now);

 private:
  int supervisor_;
  const std::atomic<int>& root_;
  bool shares_host_pids_;
  std::vector<int> ranks_;
  bool has_admitted_doubt_ = false;
  size_t reported_ = 0;
  std::map<std::pair<int, int>, bool> is_settled_;  ///< By GPU and PID.
};

}  // namespace wattmark
