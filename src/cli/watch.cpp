#include <unistd.h>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "os/clock.hpp"
#include "present/live_view.hpp"
#include "results/liveness.hpp"
#include "results/results.hpp"
#include "run/live_status.hpp"
#include "store/journal_reader.hpp"

namespace wattmark {
namespace {

/// Redraws in place on a terminal, and elsewhere adds a line now and then.
class Display {
 public:
  void show(const LiveView& view) {
    const Seconds now = time_in_run(view.recorded.header);
    const std::optional<TerminalSize> size = terminal_size(STDERR_FILENO);
    if (!can_show_status(STDERR_FILENO) || !size) {
      if (now < next_line_) return;
      next_line_ = now + Seconds(10);
      return say(view.lines(now, stderr_style(), 1)[0] + '\n');
    }
    const std::vector<std::string> lines =
        view.lines(now, stderr_style(), std::max(size->rows - 1, 1));
    say(erase_sequence() + join(lines, "\n") + '\n');
    height_ = lines.size();
  }

  std::string erase_sequence() {
    return height_ > 0 ? strf("\033[{}A\033[J", std::exchange(height_, 0)) : "";
  }

 private:
  size_t height_ = 0;
  Seconds next_line_;
};

int watch(const Settings& settings) {
  const RunFolder run =
      newest_run(settings.operands.empty() ? settings.results() : Path(settings.operands[0]));
  LiveView view(read_header(run));
  JournalReader reader(run);
  Display display;
  for (reader.read_new(view); is_alive(view.recorded); reader.read_new(view)) {
    if (!settings.is_quiet()) display.show(view);
    sleep_for(Seconds(0.5));
  }
  say(display.erase_sequence());
  print_result(load_run(run), settings);
  return 0;
}

}  // namespace

Subcommand watch_subcommand() {
  return {.name = "watch",
          .purpose = "Follow a run from another terminal, then show its summary",
          .example = "wattmark watch wattmark-results/20261225-091758-train",
          .operands = {Operands::at_most_one, "PATH",
                       "A run, or a folder for its newest run; default: the results folder"},
          .options = {option::kJson},
          .run = watch};
}

}  // namespace wattmark
