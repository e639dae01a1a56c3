// What the process `wm-output` does: it passes a job's output on, and copies it to spools.
//
// It holds the reading ends of the job's output, so the job gets no SIGPIPE whatever happens to the
// rest of wattmark. It touches no disk, and waits for nothing but its destination, which holds the
// job back as it would alone.
#pragma once

#include <atomic>
#include <csignal>
#include <optional>
#include <vector>

#include "os/spool.hpp"
#include "os/terminal_bridge.hpp"
#include "run/live_status.hpp"

namespace wattmark {

/// What lasts from trial to trial for one stream of output.
struct OutputStream {
  int destination = -1;  ///< -1 if the output is only saved.
  /// At 200 kB/s this lasts through a stall of 80 s.
  Spool saved{size_t{16} << 20};
  Shared<std::atomic<int>> destination_error;  ///< It is not written again after this.
};

/// One stream in one trial.
struct CarriedStream {
  OutputStream* stream = nullptr;
  Ends ends;
  std::optional<TerminalBridge> terminal;
  bool shares_status = false;
};

/// What comes before each piece of output in the spool that the supervisor searches.
struct OutputPiece {
  static constexpr uint16_t kLargest = 16384;
  static constexpr uint16_t kGap = 0xFFFF;  ///< In place of a stream: some output is left out here.

  uint16_t stream = 0;
  uint16_t size = 0;
};

/// The messages between the carrier and the supervisor.
namespace carrier {
inline constexpr char kDrain = 'd';  ///< The job has ended. It is answered by one of the next two.
inline constexpr char kDone = 'k';   ///< The carrier then exits.
inline constexpr char kStaying = 's';     ///< A background process can still write.
inline constexpr char kHideStatus = 'h';  ///< It is answered by the same.
inline constexpr char kClosed = 'c';      ///< With a stream's digit: its reader has gone.
/// Stops it waiting for a reader that is not reading.
inline constexpr int kGiveUpSignal = SIGURG;
}  // namespace carrier

/// Returns when nothing can write to the streams any more. `searched` and `status` may be null.
void carry_output(std::vector<CarriedStream>& streams, Spool* searched, LiveStatus* status,
                  const Descriptor& socket);

}  // namespace wattmark
