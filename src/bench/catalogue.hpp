#pragma once

#include <string>
#include <vector>

#include "bench/manifest.hpp"

namespace wattmark {

/// The built-in benchmarks, then those in each folder. If two share a name, the later wins.
std::vector<Manifest> load_catalogue(const std::vector<Path>& folders);

/// Adds those of a folder that came with somebody else's project. They run only when they are
/// named, and never in place of another. Returns those that were meant to be standard or to replace
/// one.
std::vector<Manifest> add_projects_manifests(const Path& folder, std::vector<Manifest>& catalogue);

/// Each operand is a benchmark's name, a manifest or a folder of manifests. Throws otherwise.
std::vector<Manifest> select_manifests(const std::vector<Manifest>& catalogue,
                                       const std::vector<std::string>& operands);

}  // namespace wattmark
