// Puts values in the place of {NAME}. Any other braces stay, and a value is never searched again.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/lists.hpp"

namespace wattmark {

std::string with_values(std::string_view text, const Named<std::string>& values);

/// The arguments that run a script through sh. Each value goes as an argument, and its {NAME}
/// becomes a reference to that, so the shell never takes a value for code or splits it.
std::vector<std::string> shell_command_with(std::string_view script,
                                            const Named<std::string>& values);

}  // namespace wattmark
