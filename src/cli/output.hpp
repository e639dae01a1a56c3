// What the subcommands print. Results go to standard output, and everything else to standard error.
#pragma once

#include <functional>
#include <string_view>

#include "cli/settings.hpp"
#include "model/sweep.hpp"
#include "os/files.hpp"
#include "present/style.hpp"
#include "text/json_writer.hpp"

namespace wattmark {

struct Measured;

Style stdout_style();
Style stderr_style();

/// Throws if it cannot be written, unless the reader has closed the pipe.
void print(std::string_view text);

/// As JSON with --json.
void print_result(const Summary& run, const Settings& settings);
/// A set of benchmarks is shown as a table of results, or with `as_list` as a list of runs.
void print_result(const SetSummary& set, const Settings& settings, bool as_list = false);

/// `with_runs` is for its JSON.
void print_result(const SweepResult& sweep, const Settings& settings, bool with_runs);
/// A set, and under it the ranking of its settings.
void print_result(const SetSummary& set, const SettingRanking& ranking, const Settings& settings);

std::string job_text(const SpanningJob& job);

/// Adds a key and its value: a boolean, a number or text.
template <class T>
void add_member(JsonWriter& json, std::string_view key, const T& value) {
  json.key(key);
  if constexpr (std::is_same_v<T, bool>) {
    json.truth(value);
  } else if constexpr (std::is_arithmetic_v<T>) {
    json.number(static_cast<double>(value));
  } else {
    json.text(value);
  }
}

/// Throws if the file clearly cannot be written. Call it before any long work.
void check_output(const Path& file);
/// Replaces a file whole. A device, a pipe or a link, such as /dev/stdout, is written through.
void write_output(const Path& file, std::string_view content);

void say(std::string_view text);
void say_error(std::string_view message);
void say_note(std::string_view message);
void say_warnings(const Diagnostics& warnings);
void say_saved(const std::string& path);
/// The summary of a run that has just ended, and where it is saved.
void say_outcome(const Measured& measured, const Settings& settings);
/// Returns a function that prints a line of progress, unless --quiet is on.
std::function<void(const std::string&)> progress_printer(const Settings& settings);

}  // namespace wattmark
