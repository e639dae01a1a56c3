#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "os/process.hpp"

namespace wattmark {

struct ProgramResult {
  bool succeeded = false;
  std::string output;
  std::string errors;  ///< Or why it could not be run, or that it timed out.
  std::optional<int> exit_code;
  bool timed_out = false;
};

/// Runs a program and collects its output. It has its own session, so Ctrl-C does not reach it.
/// It is stopped early if the descriptor `cancel` becomes readable.
ProgramResult run_program(Command command, Seconds timeout, std::string_view input = "",
                          int cancel = -1);

/// The last line that is not blank.
std::string last_line(std::string text);

/// A program's output for that input. Throws, with its last error line, if it fails or times out.
std::string filter_through(const std::vector<std::string>& program, std::string_view input,
                           Seconds timeout);

}  // namespace wattmark
