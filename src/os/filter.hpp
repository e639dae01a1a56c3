#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "os/process.hpp"

namespace wattmark {

struct Answer {
  bool succeeded = false;
  std::string output;
  std::string errors;  ///< Or why it could not be run, or that it timed out.
  std::optional<int> exit_code;
  bool timed_out = false;
};

/// Runs a program to its end, out of reach of the terminal's keys.
Answer ask_program(Command command, Seconds timeout, std::string_view input = "");

/// The last line that has anything on it.
std::string last_line(std::string text);

/// What a program prints, given that input. Throws, with its last words, if it fails or overruns.
std::string filter_through(const std::vector<std::string>& program, std::string_view input,
                           Seconds timeout);

}  // namespace wattmark
