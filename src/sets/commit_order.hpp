// The order of commits, which only their repository knows: their dates may be equal, or wrong.
#pragma once

#include <string>
#include <vector>

#include "os/files.hpp"

namespace wattmark {

/// Those of `commits` that are in the repository of one of the folders, parents first. The
/// repository that has the most of them is used.
std::vector<std::string> in_git_order(const std::vector<std::string>& commits,
                                      const std::vector<Path>& folders);

}  // namespace wattmark
