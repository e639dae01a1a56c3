#include "cli/tmux.hpp"

#include <unistd.h>

#include "cli/output.hpp"
#include "launch/tmux.hpp"
#include "model/error.hpp"
#include "os/clock.hpp"
#include "os/signals.hpp"
#include "present/style.hpp"
#include "store/run_folder.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// How long --detach waits: enough to report an early error, but not for an image to be pulled.
constexpr Seconds kDetachTimeout{3};

/// The job's output is read from the run's own logs, which have every byte of it.
class PaneFollower {
 public:
  explicit PaneFollower(TmuxSession& session) : session_(session) {}

  /// Prints any new output, and returns the exit status once there is one.
  std::optional<int> catch_up(bool shows_job) {
    const bool was_alive = session_.is_alive();
    while (const auto message = session_.next()) {
      const auto& [kind, text] = *message;
      if (kind == PaneMessage::run) run = text;
      if (shows_job) print_new_logs();
      if (kind == PaneMessage::status) return parse_count(text);
      const int stream = kind == PaneMessage::output ? STDOUT_FILENO : STDERR_FILENO;
      if (kind != PaneMessage::run && (shows_job || !run || kind == PaneMessage::failure))
        write_all(stream, Style::of(stream).color ? text : without_escapes(text));
    }
    if (shows_job) print_new_logs();
    if (!was_alive) {
      throw Error("wattmark was killed in the tmux session {}. Its job may still be running there",
                  session_.name());
    }
    return std::nullopt;
  }

  /// The run's folder, once it has begun. It is empty if the job's output is not to be shown.
  std::optional<std::string> run;

 private:
  void print_new_logs() {
    if (run.value_or("").empty()) return;
    const RunFolder folder{*run};
    std::string block(size_t{1} << 16, '\0');
    for (size_t i = 0; i < offsets_.size(); ++i) {
      const Path log = i == 0 ? folder.output() : folder.errors();
      const Descriptor file = open_to_read(log);
      const auto end = static_cast<size_t>(std::max<off_t>(lseek(file.get(), 0, SEEK_END), 0));
      for (size_t count = 1; offsets_[i] < end && count > 0; offsets_[i] += count) {
        count = read_at(file, log, block.data(), block.size(), offsets_[i]);
        write_all(i == 0 ? STDOUT_FILENO : STDERR_FILENO, {block.data(), count});
      }
    }
  }

  TmuxSession& session_;
  std::array<size_t, 2> offsets_{};
};

}  // namespace

bool wants_tmux(const Settings& settings) {
  if (settings.is_on(option::kDetach) && !settings.is_on(option::kTmux))
    throw Error("--detach goes with --tmux");
  return settings.is_on(option::kTmux) && !is_in_pane();
}

int run_in_tmux(const Settings& settings, const std::string& label, bool is_quiet) {
  // SIGHUP is not forwarded, so that losing the terminal does not end the job.
  SignalQueue signals({SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2});
  TmuxSession session(label, settings.command_line);
  const bool detaches = settings.is_on(option::kDetach);
  if (!is_quiet)
    say(strf("In tmux, where it outlives this terminal. To attach: tmux attach -t {}\n",
             session.name()));
  PaneFollower follower(session);
  const Seconds began = boot_time();
  for (Seconds deadline = began + kDetachTimeout; !detaches || boot_time() < deadline;) {
    const std::optional<int> status = follower.catch_up(!detaches);
    // With --detach the status is 0, unless the command could not be run.
    if (status && (!detaches || !follower.run || *status == 126 || *status == 127)) return *status;
    if (status) break;
    if (follower.run) deadline = std::min(deadline, boot_time() + Seconds(0.2));
    wait_until_readable(signals.descriptor(),
                        Seconds(boot_time() < began + Seconds(2) ? 0.02 : 0.2));
    while (const std::optional<Signal> signal = signals.next()) {
      if (!is_ignored(signal->number)) session.signal(signal->number, signal->from_terminal);
    }
  }
  if (!follower.run) say_note("The run has not begun yet. Attach to see that it does.");
  if (!is_quiet && !follower.run.value_or("").empty())
    say(strf("Its output and result will be in {}\n", printable(follower.run.value_or(""))));
  return 0;
}

}  // namespace wattmark
