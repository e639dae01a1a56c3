// Saves a run again after its job has removed or renamed the folder, as `git clean` does.
//
// A file that is held open keeps its content when it loses its name. It is copied back only once
// the job has ended, since a folder that reappears would make the job's own `rm -r` fail.
#pragma once

#include <optional>

#include "store/run_folder.hpp"

namespace wattmark {

class FolderRescue {
 public:
  /// Holds every file that is in the folder now.
  explicit FolderRescue(RunFolder folder);

  /// Returns where it put the run: in the same place, or under TMPDIR if that is taken or cannot be
  /// written. Nothing if no file was lost, or if neither will do.
  std::optional<Path> save_again_if_lost() const;

 private:
  bool is_another_runs(const RunFolder& folder) const;
  bool copy_to(const Path& folder) const;

  RunFolder folder_;
  Named<Descriptor> files_;
};

}  // namespace wattmark
