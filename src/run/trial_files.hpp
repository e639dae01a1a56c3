// What a trial leaves in the run's folder.
#pragma once

#include <string>
#include <vector>

#include "model/event.hpp"
#include "store/run_folder.hpp"

namespace wattmark {

/// The folder for WATTMARK_FILES. With several trials each has its own, so that none overwrites
/// another's files. `number` counts from 0, warm-up included.
Path make_files_folder(const RunFolder& run, const Plan& plan, int number);

/// The figures of the folder's metrics.yml, or a warning if that is broken. With `has_results`, the
/// one that came from a container's results will do too.
std::vector<decltype(Event::what)> facts_in(const Path& files, bool has_results);

/// A file outside the run that a trial may write. One left from before is not the trial's.
class WatchedFile {
 public:
  /// The path may be empty.
  explicit WatchedFile(Path path) : path_(std::move(path)), before_(written()) {}

  void copy_if_changed(const Path& to) const;

 private:
  std::filesystem::file_time_type written() const;

  Path path_;
  std::filesystem::file_time_type before_;
};

}  // namespace wattmark
