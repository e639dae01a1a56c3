#include "os/signals.hpp"

#include <sys/signalfd.h>
#include <unistd.h>

#include <cerrno>

#include "model/error.hpp"

namespace wattmark {
namespace {

sigset_t original_mask;
bool children_were_ignored = false;

sigset_t set_of(std::initializer_list<int> numbers) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : numbers) sigaddset(&set, number);
  return set;
}

}  // namespace

SignalQueue::SignalQueue(std::initializer_list<int> numbers) {
  own_ = set_of(numbers);
  queue_ = Descriptor(signalfd(-1, &own_, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!queue_) throw Error("cannot watch for signals: {}", describe_errno(errno));
  pthread_sigmask(SIG_BLOCK, &own_, &before_);
}

SignalQueue::~SignalQueue() {
  // Those that were blocked already belong to an outer queue.
  for (int number = 1; number < SIGRTMIN; ++number) {
    if (sigismember(&own_, number) == 1 && sigismember(&before_, number) == 0) discard(number);
  }
  pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

std::optional<Signal> SignalQueue::next() {
  signalfd_siginfo received{};
  if (read(queue_.get(), &received, sizeof received) != sizeof received) return std::nullopt;
  const int number = static_cast<int>(received.ssi_signo);
  return Signal{number, received.ssi_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT),
                static_cast<int>(received.ssi_pid)};
}

std::optional<int> SignalQueue::last_unignored() {
  std::optional<int> last;
  while (const std::optional<Signal> signal = next()) {
    if (!is_ignored(signal->number)) last = signal->number;
  }
  return last;
}

void SignalQueue::discard(int number) {
  const sigset_t set = set_of({number});
  const timespec no_wait{};
  sigtimedwait(&set, nullptr, &no_wait);
}

void take_over_signals() {
  const sigset_t set = set_of({SIGPIPE, SIGXFSZ});
  pthread_sigmask(SIG_BLOCK, &set, &original_mask);
  children_were_ignored = std::signal(SIGCHLD, SIG_DFL) == SIG_IGN;
}

void restore_original_signals() {
  if (children_were_ignored) std::signal(SIGCHLD, SIG_IGN);
  pthread_sigmask(SIG_SETMASK, &original_mask, nullptr);
}

void enter_own_session() {
  setsid();
  sigset_t all;
  sigfillset(&all);
  const timespec no_wait{};
  while (sigtimedwait(&all, nullptr, &no_wait) > 0) {
  }
}

bool is_ignored(int number) {
  struct sigaction action {};
  return sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

void stop_until_continued() {
  const sigset_t set = set_of({SIGTSTP});
  sigset_t before;
  raise(SIGTSTP);
  pthread_sigmask(SIG_UNBLOCK, &set, &before);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace wattmark
