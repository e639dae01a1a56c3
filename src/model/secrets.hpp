// Keeps passwords and tokens among a job's arguments out of what is stored and shown.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/run.hpp"

namespace wattmark {

inline constexpr std::string_view kMask = "***";

/// Masks the values of options and variables whose names say that they are secret, passwords in
/// URLs, authorisation headers and well-known kinds of token. It looks inside `sh -c` scripts too.
std::vector<std::string> masked(std::vector<std::string> arguments);

/// The same for its command, its service's command and its parameters.
Plan masked(Plan plan);

}  // namespace wattmark
