#include "run/output_relay.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "os/clock.hpp"

namespace wattmark {
namespace {

constexpr size_t kBlock = size_t{128} << 10;
/// For the last output of a child of the workload, such as the tee in `exec > >(tee log)`.
constexpr Seconds kOutputGrace{0.2};
/// More than a pipe can have held when the workload ended.
constexpr size_t kMostLeftOver = size_t{1} << 20;

}  // namespace

OutputRelay::OutputRelay(std::array<OutputStream, 2>& streams, Observer observer,
                         LiveStatus* status)
    : streams_(streams),
      observer_(std::move(observer)),
      status_(status),
      control_(make_message_pair()),
      buffer_(new char[kBlock]) {
  for (size_t i = 0; i < streams_.size(); ++i) {
    const int destination = streams_[i].destination;
    if (destination >= 0 && !was_inherited(destination)) continue;
    std::optional<Ends> terminal;
    if (is_terminal(destination)) terminal = make_pseudo_terminal(destination);
    is_open_[i] = true;
    is_terminal_[i] = terminal.has_value();
    shares_status_[i] = status != nullptr && is_same_terminal(destination, STDERR_FILENO);
    ends_[i] = terminal ? std::move(*terminal) : make_pipe();
    if (!terminal) fcntl(ends_[i].ours.get(), F_SETPIPE_SZ, static_cast<int>(2 * kBlock));
  }
}

OutputRelay::~OutputRelay() {
  if (!thread_.joinable()) return;
  drain();
  give_up();
  thread_.join();
}

std::string OutputRelay::early_errors() {
  const int errors = ends_[1].ours.get();
  const ssize_t count =
      wait_until_readable(errors, Seconds(0)) ? read(errors, buffer_.get(), kBlock) : 0;
  return {buffer_.get(), static_cast<size_t>(std::max<ssize_t>(count, 0))};
}

void OutputRelay::start() {
  for (Ends& ends : ends_) ends.theirs.close();
  thread_ = std::thread([this] { relay(); });
}

bool OutputRelay::resize() {
  for (size_t i = 0; i < ends_.size(); ++i) {
    const std::optional<TerminalSize> size = terminal_size(streams_[i].destination);
    if (is_terminal_[i] && size) set_terminal_size(ends_[i].ours.get(), *size);
  }
  return is_terminal_[0] || is_terminal_[1];
}

void OutputRelay::drain() {
  send_message(control_.ours, "drain");
}

void OutputRelay::give_up() {
  gives_up_ = true;
  // A handler with no SA_RESTART makes a blocked write return.
  struct sigaction action {};
  action.sa_handler = [](int) {};
  sigaction(SIGURG, &action, nullptr);
  for (int tries = 0; tries < 100 && !wait_until_readable(done_descriptor(), Seconds(0.01));
       ++tries) {
    pthread_kill(thread_.native_handle(), SIGURG);
  }
}

void OutputRelay::finish() {
  thread_.join();
  for (size_t i = 0; i < ends_.size(); ++i) {
    if (!is_open_[i] || streams_[i].destination < 0 || streams_[i].destination_error != 0) continue;
    const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
    const Descriptor destination(fcntl(streams_[i].destination, F_DUPFD_CLOEXEC, 3));
    spawn({.arguments = {"cat"},
           .input = ends_[i].ours.get(),
           .output = destination.get(),
           .errors = nowhere.get()});
  }
}

void OutputRelay::relay() {
  std::optional<Seconds> deadline;
  while (is_open_[0] || is_open_[1] || !deadline) {
    std::array<pollfd, 4> watched{{{is_open_[0] ? ends_[0].ours.get() : -1, POLLIN},
                                   {is_open_[1] ? ends_[1].ours.get() : -1, POLLIN},
                                   {control_.theirs.get(), POLLIN},
                                   {status_ != nullptr ? status_->descriptor() : -1, POLLIN}}};
    wait_for_any(watched.data(), watched.size(),
                 deadline ? std::optional(*deadline - boot_time()) : std::nullopt);
    for (size_t i = 0; i < ends_.size(); ++i) {
      if (watched[i].revents != 0) move_some(i);
    }
    if (watched[2].revents != 0 && receive_message(control_.theirs))
      deadline = boot_time() + kOutputGrace;
    if (watched[3].revents != 0 && status_ != nullptr) status_->take_lines();
    if (deadline && boot_time() >= *deadline) break;
  }
  for (size_t i = 0; i < ends_.size(); ++i) {
    size_t moved = 0;
    while (is_open_[i] && moved < kMostLeftOver &&
           wait_until_readable(ends_[i].ours.get(), Seconds(0))) {
      moved += move_some(i);
    }
  }
  send_message(control_.theirs, "done");
}

size_t OutputRelay::move_some(size_t stream) {
  OutputStream& out = streams_[stream];
  const ssize_t count = read(ends_[stream].ours.get(), buffer_.get(), kBlock);
  if (count <= 0) {
    // A pseudo-terminal ends with EIO.
    if (count == 0 || errno != EINTR) is_open_[stream] = false;
    return 0;
  }
  const std::string_view bytes(buffer_.get(), count);
  if (out.log_error == 0) out.log_error = write_all(out.log.get(), bytes);
  observer_(stream, bytes);
  if (out.destination < 0) return bytes.size();
  if (out.destination_error == 0 && gives_up_) out.destination_error = EINTR;
  if (out.destination_error == 0) {
    out.destination_error = shares_status_[stream]
                                ? status_->pass(out.destination, bytes, &gives_up_)
                                : write_all(out.destination, bytes, &gives_up_);
  }
  // Alone, the workload would find the pipe closed. Otherwise `yes | head` would fill the disk.
  if (out.destination_error == EPIPE && !is_terminal_[stream]) {
    is_open_[stream] = false;
    ends_[stream].ours.close();
  }
  return bytes.size();
}

}  // namespace wattmark
