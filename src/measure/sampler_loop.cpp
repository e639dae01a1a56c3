#include "measure/sampler_loop.hpp"

#include "measure/log.hpp"
#include "model/error.hpp"
#include "os/signals.hpp"
#include "os/waiter.hpp"

namespace wattmark {
namespace {

class SamplerLoop {
 public:
  SamplerLoop(Probe& probe, const Descriptor& socket, SamplerState& state, RunClock clock)
      : probe_(probe),
        socket_(socket),
        state_(state),
        clock_(clock),
        due_(clock.now() + probe.period()) {}

  void run() {
    SignalQueue signals({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGTSTP});
    Waiter waiter({signals.descriptor(), socket_.get()});
    while (true) {
      state_.busy_since.store(-1, std::memory_order_relaxed);
      const bool is_called = waiter.wait(std::min(due_, probe_.next_poll()) - clock_.now());
      const Seconds now = clock_.now();
      state_.busy_since.store(now.value, std::memory_order_relaxed);
      if (is_called) {
        while (const std::optional<Signal> signal = signals.next()) {
          state_.signalled_at.at(signal->number) = boot_time().value;
        }
      }
      if (is_called && !serve_requests()) return;
      if (now >= due_) {
        record(Occasion::tick);
        due_ = next_on_grid(due_, probe_.period(), clock_.now());
      } else if (now >= probe_.next_poll()) {
        probe_.poll();
      }
    }
  }

 private:
  /// Requests that have queued up get one reading between them.
  bool serve_requests() {
    std::optional<Occasion> occasion;
    std::string number;
    while (const std::optional<std::string> request = receive_message(socket_)) {
      if (request->empty()) record(Occasion::last);
      if (request->empty() || request->front() == kRequestStop) return false;
      const auto asked = static_cast<Occasion>(request->front());
      if (!occasion || asked != Occasion::mark) occasion = asked;
      if (request->size() > 1) number = request->substr(1);
    }
    if (!occasion) return true;
    record(*occasion);
    if (occasion == Occasion::start) due_ = clock_.now() + probe_.period();
    if (!number.empty()) send_message(socket_, kReplyDone + number);
    return true;
  }

  void record(Occasion occasion) {
    kLog(LogLevel::trace, "reading on occasion '{}'", static_cast<char>(occasion));
    probe_.record(occasion);
    // A write is a third of a reading's cost here, and far more on a network file system.
    const Seconds now = clock_.now();
    const bool can_wait = occasion == Occasion::tick && now > Seconds(10) && !state_.is_followed &&
                          now + probe_.period() - written_ < kLongestHeldBack &&
                          !probe_.has_much_to_write();
    // Any longer, and a reader on another machine would take the run for dead.
    const bool must_wait =
        occasion == Occasion::tick && state_.spares_disk && now - written_ < Seconds(85);
    if (can_wait || must_wait) return;
    written_ = now;
    if (const int failure = probe_.flush()) state_.write_error = failure;
  }

  Probe& probe_;
  const Descriptor& socket_;
  SamplerState& state_;
  RunClock clock_;
  Seconds due_;
  Seconds written_;
};

}  // namespace

void run_sampler(const MakeProbe& make_probe, const Descriptor& socket, SamplerState& state,
                 RunClock clock) {
  std::unique_ptr<Probe> probe;
  try {
    probe = make_probe(state);
  } catch (const Error& error) {
    send_message(socket, strf("{}{}", kReplyRefused, error.what()));
    return;
  }
  if (const int failure = probe->flush()) state.write_error = failure;
  send_message(socket, std::string(1, probe->has_devices() ? kReplyReady : kReplyNoDevices));
  if (probe->has_devices()) SamplerLoop(*probe, socket, state, clock).run();
}

}  // namespace wattmark
