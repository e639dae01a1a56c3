// Named results, in one small file that can be committed to a repository.
#pragma once

#include <functional>
#include <string>

#include "model/summary.hpp"
#include "os/files.hpp"

namespace wattmark {

/// The file of that name in this folder or above it, up to the repository's root. If there is none,
/// the one that would be in this folder.
Path find_baselines_file();

/// A file that is not there has none. Throws if it is damaged or of a newer format.
Named<Baseline> read_baselines(const Path& file);

/// Reads, changes and replaces the file, one process at a time.
void change_baselines(const Path& file, const std::function<void(Named<Baseline>&)>& change);

/// Throws, with a suggestion.
const Baseline& baseline_named(const Named<Baseline>& all, const std::string& name,
                               const Path& file);

/// What comparing needs. Commands and paths are left out, since the file is shared.
Summary for_baseline(Summary run);

}  // namespace wattmark
