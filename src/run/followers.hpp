// Processes that tail a run's journal, such as live export. Each can stall or fail without holding
// up the workload, the samplers or another follower.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "model/event.hpp"
#include "os/helper_process.hpp"
#include "store/run_folder.hpp"

namespace wattmark {

/// A follower's connection to the supervisor.
class FollowerLink {
 public:
  explicit FollowerLink(const Descriptor& socket) : socket_(socket) {}

  /// Returns early, and true, once the journal is complete.
  bool wait(Seconds time);
  /// What to tell the user if it then does not finish.
  void report(const std::string& error) const { send_message(socket_, '!' + error); }

 private:
  const Descriptor& socket_;
  bool is_complete_ = false;
};

struct Follower {
  /// It succeeded if it returns, and failed if it throws.
  std::function<void(const RunFolder&, const RunHeader&, FollowerLink&)> body;
  /// The warning, given the run's folder and what went wrong. May be empty.
  std::function<Diagnostic(const Path&, const std::string&)> on_failure;
};

class Followers {
 public:
  /// The arguments must outlive this.
  Followers(const std::vector<Follower>& all, const RunFolder& folder, const RunHeader& header);
  /// Call once the journal is complete. Waits 2 s at most, and gives the warnings.
  Diagnostics finish();

 private:
  const std::vector<Follower>& followers_;
  const RunFolder& folder_;
  std::deque<HelperProcess> processes_;
};

}  // namespace wattmark
