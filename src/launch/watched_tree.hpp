// The CPU time of processes that are not our children. The kernel tells us neither when they end
// nor what they had used by then, so they have to be looked at often.
#pragma once

#include <map>

#include "os/process_table.hpp"

namespace wattmark {

/// A process and all that it has started, including those that lose their parent.
class WatchedTree {
 public:
  explicit WatchedTree(int root);

  bool has_ended() const { return !known_.contains(root_) || known_.at(root_).ended; }
  /// Looks at them all.
  Seconds cpu_time();

 private:
  std::map<int, ProcessFacts> still_there() const;
  bool has_heir(const ProcessFacts& gone, const std::map<int, ProcessFacts>& before) const;

  int root_;
  std::map<int, ProcessFacts> known_;
  Seconds of_the_gone_;
};

}  // namespace wattmark
