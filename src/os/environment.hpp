#pragma once

#include <optional>
#include <string>
#include <vector>

namespace wattmark {

/// Nothing if the variable is unset, which differs from its being empty.
std::optional<std::string> environment_variable(const char* name);

/// Reads a variable and wipes it, so that neither a child nor `ps e` sees it.
std::optional<std::string> take_secret_variable(const char* name);

/// Every variable as NAME=VALUE, including those that `take_secret_variable` wiped.
std::vector<std::string> whole_environment();

/// The folder that an XDG variable names, or else $HOME/`under_home`.
std::optional<std::string> user_folder(const char* variable, const char* under_home);

std::string own_program();
/// The folder that holds this program.
std::string own_folder();

/// Whether PATH holds an executable of that name.
bool is_installed(const std::string& program);

}  // namespace wattmark
