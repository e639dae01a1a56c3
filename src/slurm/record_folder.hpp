// Where the hooks write. They run as root, so they use no path that a user could redirect.
#pragma once

#include "os/files.hpp"
#include "slurm/hook_job.hpp"

namespace wattmark {

/// The real path of a file that exists. Throws if anyone but root, or we, could change it or where
/// the path leads.
Path trusted_file(const Path& path);

/// The same for a folder, which is made if it is missing.
Path trusted_folder(const Path& path, unsigned mode = 0755);

struct RecordFolder {
  Path path;  ///< It does not exist yet.
  /// If the owner cannot be given access, only root has it, and this says why.
  std::string problem;
};

/// RESULTS/MONTH/UID/JOB-NODE. The user's folder stays root's, so that its user can read the
/// records and cannot change them, and an access control list lets that one user in.
RecordFolder make_record_folder(const Path& results, const HookJob& job);

}  // namespace wattmark
