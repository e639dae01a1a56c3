#pragma once

#include <optional>
#include <string>

namespace wattmark {

/// Nothing if the variable is unset, which differs from its being empty.
std::optional<std::string> environment_variable(const char* name);

/// Whether PATH holds an executable of that name.
bool is_installed(const std::string& program);

}  // namespace wattmark
