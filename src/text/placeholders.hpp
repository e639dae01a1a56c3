// Puts values in the place of {NAME}. Any other braces stay, as does ${NAME}, and a value is never
// searched again.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/lists.hpp"

namespace wattmark {

std::string with_values(std::string_view text, const Named<std::string>& values);

/// In the script of a shell, a value is quoted to suit its place, so that it is neither split nor
/// taken for code. A script that is nothing but one {NAME} is meant as code. Throws if a value
/// cannot be quoted.
std::vector<std::string> command_with_values(std::vector<std::string> arguments,
                                             const Named<std::string>& values);

/// For each argument, whether a shell reads it as a script, as after `sh -c`.
std::vector<bool> which_are_scripts(const std::vector<std::string>& arguments);

}  // namespace wattmark
