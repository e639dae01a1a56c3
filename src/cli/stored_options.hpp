// How a set remembers the command line that began it, for --resume.
#pragma once

#include "cli/settings.hpp"

namespace wattmark {

std::string new_set_id();

/// Those of the options that were given, each value as NAME=VALUE, with secrets hidden.
std::vector<std::string> stored_entries(const Settings& settings, const OptionList& options);

std::vector<std::string> stored_values(const AnyOption& option,
                                       const std::vector<std::string>& entries);

/// Throws if there is no such folder, or if --out names another.
Path folder_to_resume(const Settings& settings);

/// Gives `settings` the operands and options that it lacks. Throws if it has others, or if one that
/// it lacks held a secret.
void restore_stored(const std::vector<std::string>& operands,
                    const std::vector<std::string>& entries, const OptionList& options,
                    Settings& settings);

}  // namespace wattmark
