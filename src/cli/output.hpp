// What the subcommands print. Results go to standard output, and everything else to standard error.
#pragma once

#include <functional>
#include <string_view>

#include "cli/settings.hpp"
#include "model/summary.hpp"
#include "os/files.hpp"

namespace wattmark {

/// Throws if it cannot be written, unless the reader has closed the pipe.
void print(std::string_view text);

/// As JSON with --json.
void print_result(const Summary& run, const Settings& settings);
/// A set of benchmarks is a table of their results, unless `as_list` asks for one of paths.
void print_result(const SetSummary& set, const Settings& settings, bool as_list = false);

/// Throws if the file clearly cannot be written. Call it before any long work.
void check_output(const Path& file);
/// Replaces a file whole. A device, a pipe or a link, such as /dev/stdout, is written through.
void write_output(const Path& file, std::string_view content);

void say(std::string_view text);
void say_error(std::string_view message);
void say_note(std::string_view message);
void say_saved(const std::string& path);
/// Says a line at each call, unless --quiet is on.
std::function<void(const std::string&)> progress_printer(const Settings& settings);

}  // namespace wattmark
