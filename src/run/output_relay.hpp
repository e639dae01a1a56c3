// Passes one trial's output on, and saves it.
//
// Writing to our own output blocks when its reader is slow, which must hold the workload back as it
// would alone, but not the time-out or the signals. So this runs on a thread of its own. The thread
// does not log and shares no lock with a sampler, which the supervisor may fork meanwhile.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <thread>

#include "os/descriptor.hpp"
#include "run/live_status.hpp"

namespace wattmark {

/// What lasts from trial to trial for one of the two streams.
struct OutputStream {
  int destination = -1;  ///< -1 if the output is only saved.
  Descriptor log;
  int log_error = 0;          ///< The log is not written again after this.
  int destination_error = 0;  ///< Nor is the destination.
};

class OutputRelay {
 public:
  using Observer = std::function<void(size_t stream, std::string_view bytes)>;

  /// `status` may be null. Nothing given here may be touched until `finish` returns.
  OutputRelay(std::array<OutputStream, 2>& streams, Observer observer, LiveStatus* status);
  OutputRelay(const OutputRelay&) = delete;
  OutputRelay& operator=(const OutputRelay&) = delete;
  ~OutputRelay();

  /// What the workload gets as stream 0 or 1: a pseudo-terminal if ours is a terminal.
  int workload_end(size_t stream) const { return ends_.at(stream).theirs.get(); }

  /// Takes what waits on standard error. Only before `start`.
  std::string early_errors();

  /// Call once the workload holds its ends.
  void start();

  /// Gives the pseudo-terminals the real one's size. Returns whether there are any.
  bool resize();

  /// Call when the workload has ended. `done_descriptor` turns readable when all is passed on.
  void drain();
  int done_descriptor() const { return control_.ours.get(); }

  /// Stops waiting for a reader that is not reading. The rest is still saved.
  void give_up();

  /// Waits for the thread. A stream that a background process still holds is handed to `cat`, so
  /// that the process does not die of a closed pipe.
  void finish();

 private:
  void relay();
  /// Returns the number of bytes that it moved.
  size_t move_some(size_t stream);

  std::array<OutputStream, 2>& streams_;
  Observer observer_;
  LiveStatus* status_;
  std::array<Ends, 2> ends_;
  std::array<bool, 2> is_open_{};
  std::array<bool, 2> is_terminal_{};
  std::array<bool, 2> shares_status_{};
  Ends control_;
  std::unique_ptr<char[]> buffer_;
  std::atomic<bool> gives_up_{false};
  std::thread thread_;
};

}  // namespace wattmark
