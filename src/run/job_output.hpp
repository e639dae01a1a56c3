// The output of a run's trials, or of its service: what lasts from one relay to the next.
#pragma once

#include <memory>
#include <vector>

#include "run/output_relay.hpp"
#include "run/signal_relay.hpp"
#include "store/spooled_file.hpp"

namespace wattmark {

class JobOutput {
 public:
  /// One stream for each descriptor, or -1 if it is only saved, and the name of its file.
  explicit JobOutput(const std::vector<std::pair<int, Path>>& streams);

  std::vector<SpooledFile> files();
  /// Has the output searched too.
  void observe(std::function<void(size_t, std::string_view)> take, std::function<void()> note_gap);

  /// `status` may be null.
  std::unique_ptr<OutputRelay> make_relay(LiveStatus* status);

  /// Passes on what is left once the workload has ended. A slow reader is waited for, unless the
  /// run `is_cut_short` or is interrupted. Returns any warnings.
  Diagnostics finish(OutputRelay& relay, SignalRelay& signals, bool is_cut_short);

  /// Of the carriers that have ended.
  Seconds cpu_time() const { return cpu_time_; }

 private:
  std::vector<Path> names_;
  std::vector<OutputStream> streams_;
  std::optional<OutputObserver> observer_;
  /// Those that serve a background process, and so must not be taken for a later trial's processes.
  std::vector<std::unique_ptr<HelperProcess>> staying_;
  Seconds cpu_time_;
};

}  // namespace wattmark
