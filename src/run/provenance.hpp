#pragma once

#include "model/provenance.hpp"
#include "os/files.hpp"

namespace wattmark {

/// The user, Slurm's job, and the state of the git checkout that holds `folder`. No tags.
Provenance find_provenance(const Path& folder);

}  // namespace wattmark
