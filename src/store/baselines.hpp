// Named results, in one small file that can be committed to a repository.
#pragma once

#include <functional>
#include <string>

#include "model/summary.hpp"
#include "os/files.hpp"

namespace wattmark {

/// The nearest wattmark-baselines.json, from the current folder up to the repository's root.
/// If there is none, its path in the current folder.
Path find_baselines_file();

/// Empty if the file does not exist. Throws if it is damaged or of a newer format.
Named<Baseline> read_baselines(const Path& file);

/// Reads, changes and replaces the file, one process at a time.
void change_baselines(const Path& file, const std::function<void(Named<Baseline>&)>& change);

/// Throws, suggesting a similar name, if there is no such baseline.
const Baseline& baseline_named(const Named<Baseline>& all, const std::string& name,
                               const Path& file);

/// Keeps only what a comparison needs. Commands and paths are left out, since the file is shared.
Summary for_baseline(Summary run);

}  // namespace wattmark
