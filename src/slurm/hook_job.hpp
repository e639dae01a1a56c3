// The job that a prolog or an epilog was called for.
//
// slurmd makes these variables itself. A user can add only ones that begin with SPANK_, and decides
// the values of a few, such as the job's folder and comment. None of those is read.
#pragma once

#include <optional>
#include <string>

#include "model/provenance.hpp"

namespace wattmark {

struct HookJob {
  std::string id;  ///< Digits only.
  unsigned uid = 0;
  std::string node;
  std::string cluster;
  std::string unique_id;  ///< Since Slurm 26.05, its cgroup is named by this.
  std::string gpus;       ///< In the form of CUDA_VISIBLE_DEVICES. Empty if it has none.
};

/// Throws if Slurm did not call us.
HookJob find_hook_job();

Provenance provenance_of(const HookJob& job);

/// Leaves in this process's environment nothing that could choose a file, a program or a GPU, apart
/// from the job's own GPUs.
void reset_environment(const HookJob& job);

}  // namespace wattmark
