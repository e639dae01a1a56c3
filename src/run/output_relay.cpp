#include "run/output_relay.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "model/error.hpp"
#include "os/clock.hpp"

namespace wattmark {

OutputRelay::OutputRelay(std::span<OutputStream> streams, OutputObserver* observer,
                         LiveStatus* status)
    : observer_(observer), status_(status) {
  constexpr int kPipeSize = 256 << 10;
  for (OutputStream& stream : streams) {
    CarriedStream& carried = streams_.emplace_back(CarriedStream{&stream});
    const int destination = stream.destination;
    if (destination >= 0 && !was_inherited(destination)) continue;
    carried.shares_status = is_same_terminal(destination, STDERR_FILENO);
    std::optional<Ends> terminal;
    if (is_terminal(destination)) terminal = make_pseudo_terminal(destination);
    carried.ends = terminal ? std::move(*terminal) : make_pipe();
    if (terminal) {
      carried.terminal.emplace(carried.ends.ours.get(), destination);
    } else {
      fcntl(carried.ends.ours.get(), F_SETPIPE_SZ, kPipeSize);
    }
  }
}

OutputRelay::~OutputRelay() {
  if (!carrier_) return;
  // With no workload it ends at once. One that is running keeps its carrier.
  streams_.clear();
  carrier_->socket.close();
  carrier_->await_exit(Seconds(0.2));
}

std::string OutputRelay::early_errors() {
  const int errors = streams_.back().ends.ours.get();
  std::string text(size_t{64} << 10, '\0');
  const ssize_t count =
      wait_until_readable(errors, Seconds(0)) ? read(errors, text.data(), text.size()) : 0;
  return text.substr(0, std::max<ssize_t>(count, 0));
}

void OutputRelay::start() {
  start_carrier();
  if (const int error = carrier_->start_error())
    throw Error("cannot start a process for the output: {}", describe_errno(error));
}

void OutputRelay::start_carrier() {
  Spool* searched = observer_ != nullptr ? &observer_->spool : nullptr;
  std::vector<int> keep;
  for (const CarriedStream& each : streams_) {
    append(keep, {each.ends.ours.get(), each.stream->destination, each.stream->saved.descriptor()});
  }
  if (searched != nullptr) keep.push_back(searched->descriptor());
  if (status_ != nullptr) append(keep, {status_->descriptor(), STDERR_FILENO});
  carrier_ = std::make_unique<HelperProcess>(
      "wm-output",
      [&](const Descriptor& socket) { carry_output(streams_, searched, status_, socket); }, keep,
      HelperProcess::Life::outlives_us);
  if (is_draining_) drain();
}

void OutputRelay::close_workload_ends() {
  for (CarriedStream& each : streams_) each.ends.theirs.close();
}

std::array<int, 2> OutputRelay::descriptors() const {
  return {carrier_ && !last_reply_ ? carrier_->socket.get() : -1,
          observer_ != nullptr ? observer_->spool.descriptor() : -1};
}

void OutputRelay::serve() {
  read_messages();
  if (observer_ != nullptr) observe_some();
}

void OutputRelay::read_messages() {
  while (carrier_ && !last_reply_) {
    const std::optional<std::string> message = receive_message(carrier_->socket);
    if (!message) return;
    if (message->empty()) {
      // If there was no process to be had, this is tried again and again, but not in a rush.
      if (carrier_->start_error() != 0) sleep_for(Seconds(0.01));
      carrier_->stop();
      cpu_time_ += carrier_->cpu_time();
      was_replaced_ = true;
      return start_carrier();
    }
    if (message->front() == carrier::kClosed) {
      streams_.at(message->back() - '0').ends.ours.close();
    } else if (message->front() == carrier::kHideStatus) {
      is_hiding_ = false;
    } else {
      last_reply_ = message->front();
    }
  }
}

void OutputRelay::observe_some() {
  std::array<char, 2 * (sizeof(OutputPiece) + OutputPiece::kLargest)> buffer;
  const std::string_view all = observer_->spool.peek(buffer).bytes;
  size_t used = 0;
  for (OutputPiece piece; used + sizeof piece <= all.size(); used += sizeof piece + piece.size) {
    std::memcpy(&piece, all.data() + used, sizeof piece);
    if (used + sizeof piece + piece.size > all.size()) break;
    if (piece.stream == OutputPiece::kGap) {
      observer_->note_gap();
    } else {
      observer_->take(piece.stream, all.substr(used + sizeof piece, piece.size));
    }
  }
  observer_->spool.remove({0, all.substr(0, used)});
}

bool OutputRelay::resize() {
  bool any = false;
  for (const CarriedStream& each : streams_) {
    const std::optional<TerminalSize> size = terminal_size(each.stream->destination);
    if (each.terminal && size) set_terminal_size(each.ends.ours.get(), *size);
    any = any || each.terminal;
  }
  return any;
}

void OutputRelay::hide_status(bool hidden) {
  if (status_ == nullptr) return;
  // While there is a carrier, only it may write to the terminal.
  if (!hidden || !carrier_ || last_reply_) return status_->hide(hidden);
  is_hiding_ = send_message(carrier_->socket, std::string(1, carrier::kHideStatus));
  const Seconds limit = boot_time() + Seconds(1);
  while (is_hiding_ && !last_reply_ && boot_time() < limit &&
         wait_until_readable(carrier_->socket.get(), limit - boot_time())) {
    read_messages();
  }
}

void OutputRelay::drain() {
  is_draining_ = true;
  send_message(carrier_->socket, std::string(1, carrier::kDrain));
}

bool OutputRelay::is_done() const {
  return last_reply_ &&
         (observer_ == nullptr || observer_->spool.removed() == observer_->spool.pushed());
}

void OutputRelay::give_up() {
  if (!last_reply_ && carrier_->pid() > 0) kill(carrier_->pid(), carrier::kGiveUpSignal);
}

std::unique_ptr<HelperProcess> OutputRelay::finish() {
  streams_.clear();
  carrier_->socket.close();
  if (last_reply_ == carrier::kStaying) return std::move(carrier_);
  carrier_->stop(Seconds(0.5));
  cpu_time_ += carrier_->cpu_time();
  carrier_.reset();
  return nullptr;
}

}  // namespace wattmark
