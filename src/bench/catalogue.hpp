#pragma once

#include <string>
#include <vector>

#include "bench/manifest.hpp"

namespace wattmark {

/// The built-in benchmarks, then those in each folder. A later one replaces an earlier of its name.
std::vector<Manifest> load_catalogue(const std::vector<Path>& folders);

/// Each word is a name, a manifest or a folder of them. Throws on one that is none of these.
std::vector<Manifest> choose(const std::vector<Manifest>& catalogue,
                             const std::vector<std::string>& words);

}  // namespace wattmark
