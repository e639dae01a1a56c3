#include "cli/output.hpp"

#include <unistd.h>

#include <cerrno>

#include "model/error.hpp"
#include "os/descriptor.hpp"
#include "present/summary_text.hpp"
#include "store/summary_json.hpp"

namespace wattmark {

void print(std::string_view text) {
  const int failure = write_all(STDOUT_FILENO, text);
  if (failure != 0 && failure != EPIPE)
    throw Error("cannot write the output: {}", describe_errno(failure));
}

void print_result(const Summary& run, const Arguments& arguments) {
  if (arguments.has("json")) return print(to_json(run));
  const Style style = Style::of(STDOUT_FILENO);
  print(summary_text(run, style) + (arguments.has("all") ? details_text(run, style) : ""));
}

void print_result(const SetSummary& set, const Arguments& arguments, bool as_list) {
  if (arguments.has("json")) return print(to_json(set));
  const bool has_results =
      !as_list && std::all_of(set.runs.begin(), set.runs.end(), [](const Summary& run) {
        return run.tool || !run.benchmark.empty();
      });
  print((has_results ? bench_text : set_text)(set, Style::of(STDOUT_FILENO)));
}

void say(std::string_view text) {
  write_all(STDERR_FILENO, text);
}

// Not folded, so that a script or a search finds the whole message on one line.
void say_error(std::string_view message) {
  say(strf("{} {}\n", Style::of(STDERR_FILENO).paint(Tone::bad, "error:"), printable(message)));
}

void say_note(std::string_view message) {
  say(labelled(Style::of(STDERR_FILENO), Tone::faint, "note", message));
}

void say_saved(const std::string& path) {
  say(strf("Saved in {}\n", printable(path)));
}

}  // namespace wattmark
