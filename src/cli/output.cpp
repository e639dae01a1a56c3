#include "cli/output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "analysis/set_totals.hpp"
#include "launch/tmux.hpp"
#include "model/error.hpp"
#include "os/descriptor.hpp"
#include "present/summary_text.hpp"
#include "report/job.hpp"
#include "report/rankings.hpp"
#include "run/supervisor.hpp"
#include "store/run_folder.hpp"
#include "store/summary_json.hpp"

namespace wattmark {

Style stdout_style() {
  return Style::of(STDOUT_FILENO);
}

Style stderr_style() {
  return Style::of(STDERR_FILENO);
}

void print(std::string_view text) {
  send_to_caller(PaneMessage::output, text);
  const int failure = write_all(STDOUT_FILENO, text);
  if (failure != 0 && failure != EPIPE)
    throw Error("cannot write the output: {}", describe_errno(failure));
}

void print_result(const Summary& run, const Settings& settings) {
  if (settings.wants_json()) return write_json(run, print);
  const Style style = stdout_style();
  print(summary_text(run, style) + (settings.is_on(option::kAll) ? details_text(run, style) : ""));
}

void print_result(const SetSummary& set, const Settings& settings, bool as_list) {
  if (settings.wants_json()) return write_json(set, print);
  if (set.job && !as_list) return print(job_text(*set.job));
  const bool is_suite = !as_list && are_benchmarks(set) && are_of_one_host(set.runs);
  print(is_suite ? bench_text(set, stdout_style()) : set_text(set, stdout_style()));
}

void print_result(const SweepResult& sweep, const Settings& settings, bool with_runs) {
  if (settings.wants_json()) return write_json(sweep, with_runs, print);
  print(to_text(document_of(sweep, stdout_style(), false), stdout_style()));
}

void print_result(const SetSummary& set, const SettingRanking& ranking, const Settings& settings) {
  if (settings.wants_json()) return write_json(set, ranking, print);
  Document page{.blocks = {Heading{"Ranking"}}};
  add_ranking(ranking, stdout_style(), false, page);
  print(set_text(set, stdout_style()) + to_text(page, stdout_style()));
}

std::string job_text(const SpanningJob& job) {
  Document page;
  add_job_summary(job, 16, stdout_style(), page);
  return to_text(page, stdout_style());
}

void check_output(const Path& file) {
  if (is_folder(file)) throw Error("cannot write {}: it is a folder", file.string());
  std::error_code ignored;
  const Path real = weakly_canonical(absolute(file), ignored);
  const std::string name = real.filename();
  if (is_run(real.parent_path()) &&
      (name == "run.json" || name == "summary.json" || name == "brief.json" ||
       name.ends_with(".jsonl") || name.ends_with(".log") || name.ends_with("samples.csv")))
    throw Error("cannot write {}: it is part of a run's own record", file.string());
  if (file.has_parent_path() && !is_folder(file.parent_path()))
    throw Error("cannot write {}: there is no folder {}", file.string(),
                file.parent_path().string());
}

void write_output(const Path& file, std::string_view content) {
  check_output(file);
  std::error_code ignored;
  const std::filesystem::file_status status = std::filesystem::symlink_status(file, ignored);
  if (!exists(status) || is_regular_file(status)) return replace_file(file, content);
  if (file == "/dev/stdout") return print(content);
  const Descriptor stream(open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  const int failure = stream ? write_all(stream.get(), content) : errno;
  if (failure != 0) throw Error("cannot write {}: {}", file.string(), describe_errno(failure));
}

void say(std::string_view text) {
  send_to_caller(PaneMessage::errors, text);
  write_all(STDERR_FILENO, text);
}

// Not wrapped, so that a script or a search finds the whole message on one line.
void say_error(std::string_view message) {
  const std::string line =
      strf("{} {}\n", stderr_style().paint(Tone::bad, "error:"), printable(message));
  send_to_caller(PaneMessage::failure, line);
  write_all(STDERR_FILENO, line);
}

void say_note(std::string_view message) {
  say(labelled(stderr_style(), Tone::faint, "note", message));
}

void say_warnings(const Diagnostics& warnings) {
  for (const Diagnostic& warning : warnings)
    say(labelled(stderr_style(), Tone::warning, "warning", warning.message()));
}

void say_saved(const std::string& path) {
  say(strf("Saved in {}\n", printable(path)));
}

std::function<void(const std::string&)> progress_printer(const Settings& settings) {
  return [is_quiet = settings.is_quiet()](const std::string& line) {
    if (!is_quiet) say(printable(line) + '\n');
  };
}

void say_outcome(const Measured& measured, const Settings& settings) {
  const bool is_saved = is_run(measured.summary.path);
  if (!measured.launch_failure.empty()) {
    say_error(measured.launch_failure);
  } else if (!settings.is_quiet()) {
    say('\n' + summary_text(measured.summary, stderr_style()));
    if (is_saved) say_saved(measured.summary.path);
  }
  if (!is_saved)
    say_error(
        strf("nothing was saved: {} is gone, and could not be made again", measured.summary.path));
  for (const Diagnostic& warning : measured.summary.warnings) {
    if (settings.is_quiet() && warning.is(code::kExportIncomplete)) say_error(warning.message());
  }
}

}  // namespace wattmark
