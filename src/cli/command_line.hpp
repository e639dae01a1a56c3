#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace wattmark {

struct Parsed {
  std::optional<std::string> reply;  ///< The help or the version, to print in place of running.
  Subcommand subcommand;
  Settings settings;
  std::vector<std::string> secrets;        ///< The values given to secret options.
  std::optional<AnyOption> without_value;  ///< An option that needs a value and was given none.
};

/// `arguments` are those after the program's name. Throws one line that names the mistake.
/// `failure_status` becomes the subcommand's as soon as that is known.
Parsed parse_command_line(std::vector<std::string> arguments, int& failure_status);

/// Follows Python's argparse, as iris-gpubench did and CLI11 cannot: an option may be shortened to
/// any prefix that no other option has, and its value may be empty. There are no operands.
Parsed parse_like_argparse(const Subcommand& program, const std::vector<std::string>& arguments);

}  // namespace wattmark
