// Records the grid's intensity while a run goes on.
//
// It is a process of its own and the only writer of the run's grid file, so a service or a name
// server that hangs holds nothing else up.
#pragma once

#include "grid/grid.hpp"
#include "model/run.hpp"
#include "os/helper_process.hpp"
#include "store/run_folder.hpp"

namespace wattmark {

/// The longest that the end of a run waits for a service. The whole ending takes under 2 s.
inline constexpr Seconds kGridTimeout{1.5};

/// When to ask again: just after each half hour, before the known slots run out, and sooner after
/// failures, backing off.
Seconds next_refresh(Seconds now, Seconds known_until, int failures,
                     std::optional<Seconds> retry_after);

class GridFollower {
 public:
  GridFollower(const RunFolder& folder, const RunHeader& header, const GridAccess& access);
  /// Asks for whatever the run still lacks, if it lacks anything.
  void ask_to_finish();
  /// Waits until `timeout` has passed since that. Returns the follower's CPU time.
  Seconds stop(Seconds timeout);
  bool was_cut_off() const { return was_cut_off_; }

 private:
  const RunFolder& folder_;
  const RunHeader& header_;
  HelperProcess process_;
  std::optional<Seconds> asked_;
  bool was_cut_off_ = false;
};

}  // namespace wattmark
