// The status at the bottom of the terminal during a run.
//
// A follower process tails the journal and sends finished lines, so it can stall or crash without
// holding anything up. The lines are written by the process that passes the workload's output on,
// which is the only way to keep them out of the middle of an escape sequence.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "model/run.hpp"
#include "os/helper_process.hpp"
#include "os/shared_memory.hpp"
#include "present/status_region.hpp"
#include "store/run_folder.hpp"

namespace wattmark {

/// Whether a status can be drawn on this descriptor.
bool can_show_status(int descriptor);

/// How many of a terminal's rows a status may take.
size_t status_rows(TerminalSize size);

class LiveStatus {
 public:
  /// Starts the follower. The status goes to standard error.
  LiveStatus(const RunFolder& folder, const RunHeader& header);
  LiveStatus(const LiveStatus&) = delete;
  LiveStatus& operator=(const LiveStatus&) = delete;
  ~LiveStatus() { stop(); }

  /// Readable when there are new lines; negative once the follower has gone.
  int descriptor() const { return process_.socket.get(); }
  void take_lines();

  /// Writes the workload's output to the same terminal. Returns 0 or an errno.
  int pass(int descriptor, std::string_view output, const std::atomic<bool>* give_up);

  /// Takes the status off the screen until `hide(false)`.
  void hide(bool hidden);

  /// The same, for as long as the job has set the terminal's modes, as a pager does.
  void make_way(bool is_needed);
  /// For a carrier of output that has no more use for it.
  void let_go() { process_.socket.close(); }

  /// Returns the follower's CPU time.
  Seconds stop();

 private:
  void draw_if_possible();
  void release();

  Shared<StatusRegion> region_;  ///< Each trial's carrier takes it over from the last.
  Shared<std::atomic<bool>> is_hidden_;
  bool is_making_way_ = false;
  std::vector<std::string> waiting_;
  HelperProcess process_;
};

}  // namespace wattmark
