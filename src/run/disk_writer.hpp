// The process `wm-writer`, which does all the writing in a run's folder while the run goes on.
//
// A shared file system can stall for minutes, and even closing one of its files then blocks. So the
// supervisor, the samplers and the carrier of output hold no file there. Each puts its bytes in a
// spool, and they wait in that until the disk takes them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/diagnostic.hpp"
#include "os/helper_process.hpp"
#include "store/run_folder.hpp"
#include "store/spooled_file.hpp"

namespace wattmark {

class DiskWriter {
 public:
  /// Starts the process, which finishes its work even if wattmark is killed.
  DiskWriter(RunFolder folder, std::vector<SpooledFile> files);
  DiskWriter(const DiskWriter&) = delete;
  DiskWriter& operator=(const DiskWriter&) = delete;
  ~DiskWriter();

  /// Replaces the process if it has been killed. Call after collecting children.
  void check();

  /// The next two wait, for as long as the disk takes, until all that is in the spools is written.
  void catch_up() { ask(kWrite); }
  /// Also frees the space that was held back for the end of the run, and saves the run again if its
  /// folder has gone, which may be in another place.
  void begin_ending();
  const RunFolder& folder() const { return folder_; }

  /// What has gone wrong so far.
  Diagnostics diagnostics() const;
  /// 0, or the errno of the first write that failed.
  int write_error() const { return state_->error; }
  Seconds cpu_time() const { return Seconds(state_->cpu_time); }

 private:
  static constexpr char kWrite = 'w';
  static constexpr char kEnd = 'e';
  class Process;
  struct State {
    std::atomic<int> error;
    std::atomic<uint64_t> lost_output;  ///< In bytes.
    std::atomic<double> longest_wait;
    std::atomic<double> cpu_time;
    std::atomic<bool> has_ended_run;
  };

  void start();
  std::string ask(char request);

  RunFolder folder_;
  std::vector<SpooledFile> files_;
  Shared<State> state_;
  std::unique_ptr<HelperProcess> process_;
  std::optional<Diagnostic> folder_lost_;
};

}  // namespace wattmark
