// The ranks of one `srun wattmark run` on one node, measured as one run.
//
// The node's first rank leads: it alone reads the sensors. Every rank still starts its own command,
// which so keeps its variables, its CPUs and its link to MPI, and exits as that command did.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "launch/workload.hpp"
#include "os/descriptor.hpp"

namespace wattmark {

/// Where this process stands among the tasks of a step.
struct RankPlace {
  int rank = 0;
  int count = 0;  ///< On this node.
  bool is_leader = false;
  std::string address;
};

/// Nothing unless srun started this as one of several tasks on the node.
std::optional<RankPlace> find_rank_place();

/// Ranks that were given different options are measured apart, since each asked for its own run.
struct RankRequest {
  std::string out;
  std::string options;
};

/// Another rank, as its leader knows it.
struct OtherRank {
  Descriptor connection;
  int rank = 0;
  int pid = 0;
};

class RankLeader {
 public:
  /// Waits for the other ranks, but not long for any that may never come. Unless it `can_share`,
  /// they are all told to measure by themselves. It widens this process's CUDA_VISIBLE_DEVICES and
  /// its like to the GPUs of all that join.
  RankLeader(const RankPlace& place, const RankRequest& request, bool can_share);

  std::vector<int> pids() const { return transformed(others_, &OtherRank::pid); }
  /// Why ranks that may have asked to be measured together are not.
  const Diagnostics& notes() const { return notes_; }
  bool has_heard_from_all() const { return absent_ == 0; }
  /// One trial of every rank's command. It must not outlive this.
  std::unique_ptr<Workload> make_workload(Command command);
  /// That of its own command's first failure, or 0.
  int own_exit_code() const { return own_exit_code_; }

 private:
  std::vector<OtherRank> others_;
  Named<std::string> own_variables_;
  Diagnostics notes_;
  size_t absent_ = 0;
  int own_exit_code_ = 0;
};

/// What became of a rank that is not the leader.
struct RankOutcome {
  std::optional<int> exit_code;   ///< Nothing if it is to measure by itself.
  bool needs_own_folder = false;  ///< Its --out is the leader's.
  std::string failure;            ///< Why its command could not be started, or not every time.
};

/// Runs the command in each of the leader's `trials`. Throws if the leader could not begin.
RankOutcome follow_leader(const RankPlace& place, const RankRequest& request,
                          const std::vector<std::string>& command, int trials);

}  // namespace wattmark
