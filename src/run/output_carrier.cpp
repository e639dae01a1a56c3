#include "run/output_carrier.hpp"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <memory>

#include "os/clock.hpp"

namespace wattmark {
namespace {

constexpr size_t kBlock = size_t{128} << 10;
/// For the last output of a child of the workload, such as the tee in `exec > >(tee log)`.
constexpr Seconds kOutputGrace{0.2};
/// More than a pipe can have held when the workload ended.
constexpr size_t kMostLeftOver = size_t{1} << 20;
/// How often a terminal's modes are looked at, for a job that changes them and prints nothing.
constexpr Seconds kModesPeriod{0.05};

std::atomic<bool> gives_up{false};

/// Only a job that prints faster than the receiver works can fill a spool. A receiver that is quick
/// is then given a moment, so that a burst is saved whole. One that is not loses bytes, and is not
/// waited for again until it has caught up.
class BurstAllowance {
 public:
  /// Returns whether `size` bytes fit. If they do not at first, it waits for `wanted` bytes of
  /// room.
  bool makes_room(const Spool& spool, size_t size, size_t wanted) {
    constexpr Seconds kLongestWait{0.5};
    if (spool.room() == spool.capacity()) is_stalled_ = false;
    if (spool.room() >= size) return true;
    for (const Seconds began = boot_time(); !is_stalled_ && spool.room() < wanted;) {
      sleep_for(Seconds(0.0005));
      is_stalled_ = boot_time() - began > kLongestWait;
    }
    return spool.room() >= size;
  }

 private:
  bool is_stalled_ = false;
};

class Carrier {
 public:
  Carrier(std::vector<CarriedStream>& streams, Spool* searched, LiveStatus* status,
          const Descriptor& socket)
      : streams_(streams), searched_(searched), status_(status), socket_(socket) {}

  void run() {
    while (is_recording_ || is_any_open()) {
      handle_events();
      if (deadline_ && (!is_any_open() || boot_time() >= *deadline_)) end_trial();
    }
  }

 private:
  static constexpr size_t kMostStreams = 2;

  bool is_any_open() const {
    return std::ranges::any_of(streams_,
                               [](const auto& each) { return each.ends.ours.get() >= 0; });
  }

  void handle_events() {
    std::array<pollfd, 2 * kMostStreams + 2> watched{};
    watched.fill({-1, POLLIN});
    pollfd& control = watched[2 * kMostStreams];
    pollfd& frames = watched.back();
    std::optional<Seconds> timeout;
    for (size_t i = 0; i < streams_.size(); ++i) {
      watched[i].fd = streams_[i].ends.ours.get();
      const std::optional<TerminalBridge>& terminal = streams_[i].terminal;
      if (!terminal || watched[i].fd < 0) continue;
      watched[kMostStreams + i].fd = terminal->keyboard();
      timeout = kModesPeriod;
    }
    if (deadline_) timeout = std::min(*deadline_ - boot_time(), kModesPeriod);
    if (is_recording_) control.fd = socket_.get();
    if (status_ != nullptr) frames.fd = status_->descriptor();
    wait_for_any(watched.data(), watched.size(), timeout);
    copy_modes();
    for (size_t i = 0; i < streams_.size(); ++i) {
      if (watched[i].revents != 0) move_some(i);
      std::optional<TerminalBridge>& terminal = streams_[i].terminal;
      if (terminal && watched[kMostStreams + i].revents != 0) terminal->forward_keys();
    }
    if (control.revents != 0) obey();
    if (frames.revents != 0 && status_ != nullptr) status_->take_lines();
  }

  void copy_modes() {
    bool is_interactive = false;
    for (CarriedStream& each : streams_) {
      if (each.terminal && each.ends.ours && each.terminal->copy_modes()) is_interactive = true;
    }
    if (status_ != nullptr) status_->make_way(is_interactive);
  }

  void obey() {
    const std::optional<std::string> order = receive_message(socket_);
    if (!order) return;
    if (order->empty()) {
      // The supervisor was killed. The status's own process gives the screen back once we let go.
      if (status_ != nullptr) status_->let_go();
      stop_recording();
    } else if (order->front() == carrier::kDrain) {
      deadline_ = boot_time() + kOutputGrace;
    } else {
      if (status_ != nullptr) status_->hide(true);
      send_message(socket_, *order);
    }
  }

  void end_trial() {
    for (size_t i = 0; i < streams_.size(); ++i) {
      const Descriptor& source = streams_[i].ends.ours;
      size_t moved = 0;
      while (source && moved < kMostLeftOver && wait_until_readable(source.get(), Seconds(0)))
        moved += move_some(i);
    }
    if (status_ != nullptr) status_->let_go();
    stop_recording();
    send_message(socket_, std::string(1, is_any_open() ? carrier::kStaying : carrier::kDone));
  }

  /// From here on, the terminal and the spools are the next trial's, or the shell's.
  void stop_recording() {
    is_recording_ = false;
    status_ = nullptr;
    deadline_.reset();
    for (CarriedStream& each : streams_) {
      if (each.terminal) each.terminal->restore_modes();
      each.terminal.reset();
    }
  }

  /// Returns the number of bytes that it moved.
  size_t move_some(size_t index) {
    CarriedStream& carried = streams_[index];
    const ssize_t count = read(carried.ends.ours.get(), buffer_.get(), kBlock);
    if (count <= 0) {
      // A pseudo-terminal ends with EIO.
      if (count == 0 || errno != EINTR) carried.ends.ours.close();
      return 0;
    }
    const std::string_view bytes(buffer_.get(), count);
    const int failure = pass_on(carried, bytes);
    if (is_recording_) record(index, bytes);
    // Alone, the workload would find the pipe closed. Otherwise `yes | head` would fill the disk.
    if (failure == EPIPE) {
      carried.ends.ours.close();
      send_message(socket_, std::string{carrier::kClosed, static_cast<char>('0' + index)});
    }
    return bytes.size();
  }

  int pass_on(const CarriedStream& carried, std::string_view bytes) {
    const int destination = carried.stream->destination;
    std::atomic<int>& error = *carried.stream->destination_error;
    if (destination < 0 || error != 0) return error;
    if (gives_up) return error = EINTR;
    return error = carried.shares_status && status_ != nullptr
                       ? status_->pass(destination, bytes, &gives_up)
                       : write_all(destination, bytes, &gives_up);
  }

  void record(size_t index, std::string_view bytes) {
    // The end of a log is worth more than its middle, so the oldest bytes give way.
    Spool& saved = streams_[index].stream->saved;
    saving_.at(index).makes_room(saved, bytes.size(), saved.capacity() / 2);
    saved.push(bytes);
    while (searched_ != nullptr && !bytes.empty()) {
      const std::string_view part = bytes.substr(0, OutputPiece::kLargest);
      bytes.remove_prefix(part.size());
      // With room for a piece that marks a gap after it.
      const size_t size = part.size() + 2 * sizeof(OutputPiece);
      const bool fits = searching_.makes_room(*searched_, size, size);
      if (fits)
        push_piece({static_cast<uint16_t>(index), static_cast<uint16_t>(part.size())}, part);
      if (!fits && !is_in_gap_) push_piece({OutputPiece::kGap, 0}, "");
      is_in_gap_ = !fits;
    }
  }

  void push_piece(OutputPiece piece, std::string_view bytes) {
    std::memcpy(piece_.data(), &piece, sizeof piece);
    bytes.copy(piece_.data() + sizeof piece, bytes.size());
    searched_->push({piece_.data(), sizeof piece + bytes.size()});
  }

  std::vector<CarriedStream>& streams_;
  Spool* searched_;
  LiveStatus* status_;
  const Descriptor& socket_;
  std::unique_ptr<char[]> buffer_{new char[kBlock]};
  std::array<char, sizeof(OutputPiece) + OutputPiece::kLargest> piece_;
  std::array<BurstAllowance, kMostStreams> saving_;
  BurstAllowance searching_;
  bool is_in_gap_ = false;
  bool is_recording_ = true;
  std::optional<Seconds> deadline_;
};

}  // namespace

void carry_output(std::vector<CarriedStream>& streams, Spool* searched, LiveStatus* status,
                  const Descriptor& socket) {
  // A handler with no SA_RESTART makes a blocked write return.
  struct sigaction action {};
  action.sa_handler = [](int) { gives_up = true; };
  sigaction(carrier::kGiveUpSignal, &action, nullptr);
  // Reading the keyboard just as a shell takes it back must not stop the job.
  std::signal(SIGTTIN, SIG_IGN);
  for (CarriedStream& each : streams) {
    if (each.terminal) each.terminal->open_keyboard();
  }
  Carrier(streams, searched, status, socket).run();
}

}  // namespace wattmark
