// What the subcommands print. Results go to standard output, and everything else to standard error.
#pragma once

#include <string_view>

#include "cli/command.hpp"
#include "model/summary.hpp"
#include "os/files.hpp"

namespace wattmark {

/// Throws if it cannot be written, unless that is because the reader has gone.
void print(std::string_view text);

/// As JSON if the arguments ask for it.
void print_result(const Summary& run, const Arguments& arguments);
/// A set of benchmarks is a table of their results, unless `as_list` asks for one of paths.
void print_result(const SetSummary& set, const Arguments& arguments, bool as_list = false);

/// Throws if a file of that name plainly could not be written, before any long work is done for it.
void check_output(const Path& file);
/// Replaces a file whole. A device, a pipe or a link, such as /dev/stdout, is written through.
void write_output(const Path& file, std::string_view content);

void say(std::string_view text);
void say_error(std::string_view message);
void say_note(std::string_view message);
void say_saved(const std::string& path);

}  // namespace wattmark
