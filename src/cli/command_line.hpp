#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace wattmark {

/// Makes the two words of a name such as "carbon plan" one.
std::vector<std::string> with_name_joined(const std::vector<Subcommand>& all,
                                          std::vector<std::string> words);

/// The subcommand that the words name, or null if they name none.
const Subcommand* find_subcommand(const std::vector<Subcommand>& all,
                                  const std::vector<std::string>& words);

/// For words that name no subcommand: the help or the version, if they ask for it. Otherwise
/// throws.
std::string answer_without_subcommand(const std::vector<Subcommand>& all,
                                      const std::vector<std::string>& words);

struct Parsed {
  Arguments arguments;
  std::optional<std::string> help;  ///< Set if it was asked for.
};

/// Throws one line that names the fault.
Parsed parse_arguments(const Subcommand& subcommand, std::vector<std::string> words);

/// For a program with no operands that replaces one in Python: an option may be shortened to any
/// start that no other has, and its value may be empty.
Parsed parse_like_argparse(const Subcommand& program, const std::vector<std::string>& words);

}  // namespace wattmark
