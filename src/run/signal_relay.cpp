#include "run/signal_relay.hpp"

#include "os/clock.hpp"
#include "sampling/log.hpp"

namespace wattmark {
namespace {

void suspend(Workload* workload, OutputRelay& output) {
  output.hide_status(true);
  stop_until_continued();
  output.hide_status(false);
  if (workload != nullptr) workload->signal(SIGCONT);
}

}  // namespace

void SignalRelay::take(Workload* workload, OutputRelay& output) {
  while (const std::optional<Signal> signal = queue_.next()) {
    if (signal->number == SIGCHLD) {
      collect_children(workload);
    } else if (signal->number == SIGWINCH) {
      // The workload's own signal may have come before its terminal had the new size.
      if (output.resize() && workload != nullptr) workload->signal(SIGWINCH);
    } else {
      pass_on(*signal, workload, output);
    }
  }
}

void SignalRelay::await_our_turn(OutputRelay& output) {
  const Seconds limit = boot_time() + Seconds(0.3);
  while (!interruption_ && wait_until_readable(descriptor(), limit - boot_time()))
    take(nullptr, output);
}

void SignalRelay::collect_children(Workload* workload) {
  while (const std::optional<Exit> exit = reap(-1)) {
    if (!HelperProcess::collect(*exit) && workload != nullptr) workload->collect(*exit);
  }
  samplers_.check_exits();
}

void SignalRelay::pass_on(Signal signal, Workload* workload, OutputRelay& output) {
  const int number = signal.number;
  if (workload != nullptr) {
    const bool was_in_group = workload->shares_our_group();
    if (!was_in_group) workload->signal(number);
    // That ends the watch of an attached process, whose clock must not wait for the witness.
    const bool reached_group =
        workload->has_ended() || samplers_.witnessed(number) || signal.from_terminal;
    // timeout(1) signals its child and then its group.
    queue_.discard(number);
    if (was_in_group && !reached_group) workload->signal(number);
  }
  // Batch systems use the two user signals to ask for a checkpoint.
  if (is_ignored(number) || number == SIGUSR1 || number == SIGUSR2) return;
  if (number == SIGTSTP) return suspend(workload, output);
  kLog(LogLevel::info, "interrupted by signal {}", number);
  interruption_ = number;
}

}  // namespace wattmark
