// The supervisor's side of one trial's output, which the carrier process passes on.
//
// The supervisor holds the reading ends too, and never reads them. So if the carrier is killed, the
// job gets no SIGPIPE, and another carrier takes over.
#pragma once

#include <array>
#include <memory>
#include <span>

#include "os/helper_process.hpp"
#include "run/output_carrier.hpp"

namespace wattmark {

/// Searches the output in the supervisor's process.
struct OutputObserver {
  /// Room for a million short lines, which a job can print quicker than they can be searched.
  Spool spool{size_t{64} << 20};
  std::function<void(size_t stream, std::string_view bytes)> take;
  std::function<void()> note_gap;  ///< Some output went by while the spool was full.
};

class OutputRelay {
 public:
  /// There may be one stream or two. `observer` and `status` may be null.
  OutputRelay(std::span<OutputStream> streams, OutputObserver* observer, LiveStatus* status);
  OutputRelay(const OutputRelay&) = delete;
  OutputRelay& operator=(const OutputRelay&) = delete;
  ~OutputRelay();

  /// What the workload gets as a stream: a pseudo-terminal if ours is a terminal.
  int workload_end(size_t stream) const { return streams_.at(stream).ends.theirs.get(); }

  /// Takes what waits on the last stream. Only before `start`.
  std::string early_errors();

  /// Starts the carrier. Throws if it cannot.
  void start();
  /// Call once the workload holds its ends.
  void close_workload_ends();

  /// Call `serve` when either is readable. It does little at a time, and never waits.
  std::array<int, 2> descriptors() const;
  void serve();

  /// Gives the pseudo-terminals the real one's size. Returns whether there are any.
  bool resize();
  /// Takes the live status off the screen, or lets it return.
  void hide_status(bool hidden);

  /// Call when the workload has ended, and then `serve` until `is_done`.
  void drain();
  bool is_done() const;
  /// Stops waiting for a reader that is not reading. The rest is still saved.
  void give_up();

  /// Whether a carrier was killed, and with it whatever it had in hand.
  bool was_replaced() const { return was_replaced_; }
  /// Once it is done. A carrier that a background process still needs is returned, and goes on.
  std::unique_ptr<HelperProcess> finish();
  Seconds cpu_time() const { return cpu_time_; }

 private:
  void start_carrier();
  void read_messages();
  void observe_some();

  std::vector<CarriedStream> streams_;
  OutputObserver* observer_;
  LiveStatus* status_;
  std::unique_ptr<HelperProcess> carrier_;
  std::optional<char> last_reply_;  ///< To the order to drain.
  bool is_draining_ = false;
  bool is_hiding_ = false;
  bool was_replaced_ = false;
  Seconds cpu_time_;
};

}  // namespace wattmark
