#include "sampling/sampler_loop.hpp"

#include <cstring>

#include "model/error.hpp"
#include "os/process.hpp"
#include "os/signals.hpp"
#include "os/waiter.hpp"
#include "sampling/log.hpp"

namespace wattmark {
namespace {

constexpr char kRequestBegin = 'b';

/// What differs between the runs of one sampler.
struct NextRun {
  Seconds anchor;
  Seconds interval;
  bool is_whole_node;
  bool is_survey;
  bool is_checkup;
};

class SamplerLoop {
 public:
  SamplerLoop(Probe& probe, const Descriptor& socket, SamplerState& state, RunClock clock)
      : probe_(probe),
        socket_(socket),
        state_(state),
        clock_(clock),
        due_(clock.now() + probe.period()) {}

  /// Returns the number of the request to finish.
  std::string run() {
    probe_.serve_requests = [this] {
      if (state_.requests.load(std::memory_order_acquire) != requests_seen_) serve_requests();
    };
    probe_.answer_early = [this] { answer(); };
    SignalQueue signals({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGTSTP});
    Waiter waiter({signals.descriptor(), socket_.get()});
    while (!probe_.is_finishing) {
      state_.busy_since.store(-1, std::memory_order_relaxed);
      const bool is_called =
          waiter.wait(std::min({due_, extra_due_, probe_.next_poll()}) - clock_.now());
      state_.note_progress();
      if (is_called) {
        while (const std::optional<Signal> signal = signals.next()) {
          state_.signalled_at.at(signal->number) = boot_time().value;
        }
        serve_requests();
      }
      if (probe_.is_finishing) break;
      if (const Seconds now = clock_.now(); now >= std::min(due_, extra_due_)) {
        tick(now);
      } else if (now >= probe_.next_poll()) {
        probe_.poll();
      }
    }
    probe_.finish();
    flush();
    return finish_number_;
  }

 private:
  void tick(Seconds now) {
    extra_due_ = Probe::kNever;
    record(Occasion::tick);
    // Unless this was an extra one, or a trial has started meanwhile.
    if (due_ <= now) due_ = next_on_grid(due_, probe_.period(), clock_.now());
  }

  /// Requests that have queued up get one reading between them.
  void serve_requests() {
    requests_seen_ = state_.requests.load(std::memory_order_acquire);
    state_.has_unread_mark = false;
    std::optional<Occasion> occasion;
    std::string number;
    while (!probe_.is_finishing) {
      const std::optional<std::string> request = receive_message(socket_);
      if (!request) break;
      probe_.is_finishing = request->empty() || request->front() == kRequestFinish;
      if (request->empty()) {
        occasion = Occasion::last;
      } else if (probe_.is_finishing) {
        finish_number_ = request->substr(1);
      } else {
        const auto asked = static_cast<Occasion>(request->front());
        if (!occasion || asked != Occasion::mark) occasion = asked;
        if (request->size() > 1) number = request->substr(1);
      }
    }
    if (!occasion) return;
    unanswered_ = number;
    record(*occasion);
    answer();
    if (occasion == Occasion::start) due_ = clock_.now() + probe_.period();
    // After an end, the request for the next trial or the finish comes first.
    constexpr Seconds kAfterEnd{0.02};
    const Seconds soon = clock_.now() + (occasion == Occasion::end ? kAfterEnd : Seconds(0));
    if (probe_.wants_tick_now()) extra_due_ = soon;
    if (occasion == Occasion::end) due_ = std::max(due_, soon);
  }

  void answer() {
    if (!unanswered_.empty()) send_message(socket_, kReplyDone + std::exchange(unanswered_, ""));
  }

  void record(Occasion occasion) {
    kLog(LogLevel::trace, "reading on occasion '{}'", static_cast<char>(occasion));
    probe_.record(occasion);
    // Waking the writer costs more than a reading, and far more on a network file system.
    const Seconds now = clock_.now();
    const bool can_wait = occasion == Occasion::tick && now > Seconds(10) && !state_.is_followed &&
                          now + probe_.period() - written_ < kLongestHeldBack &&
                          !probe_.has_much_to_write();
    // Any longer, and a reader on another machine would take the run for dead.
    const bool must_wait =
        occasion == Occasion::tick && state_.spares_disk && now - written_ < Seconds(85);
    if (!can_wait && !must_wait) flush();
  }

  void flush() {
    written_ = clock_.now();
    if (const int failure = probe_.flush()) state_.write_error = failure;
  }

  Probe& probe_;
  const Descriptor& socket_;
  SamplerState& state_;
  RunClock clock_;
  Seconds due_;
  Seconds extra_due_ = Probe::kNever;
  Seconds written_;
  unsigned requests_seen_ = 0;
  std::string finish_number_;
  std::string unanswered_;  ///< The number of the request that is being served.
};

/// Returns the reply that ends the sampler's part in the run.
std::string sample_run(const MakeProbe& make_probe, const ProbeContext& context,
                       const Descriptor& socket, SamplerState& state) {
  const std::unique_ptr<Probe> probe = make_probe(context, state);
  state.has_started = true;
  if (const int failure = probe->flush()) state.write_error = failure;
  if (!probe->has_devices()) return {kReplyNoDevices};
  send_message(socket, std::string(1, kReplyReady));
  return kReplyDone + SamplerLoop(*probe, socket, state, context.clock).run();
}

bool await_next_run(const Descriptor& socket, ProbeContext& context) {
  while (true) {
    wait_until_readable(socket.get(), Seconds(3600));
    const std::optional<std::string> request = receive_message(socket);
    if (request && request->empty()) return false;
    if (!request || request->front() != kRequestBegin) continue;
    NextRun next{};
    std::memcpy(&next, request->data() + 1, sizeof next);
    context.clock = {next.anchor};
    context.plan.interval = next.interval;
    context.plan.is_whole_node = next.is_whole_node;
    context.plan.is_survey = next.is_survey;
    context.plan.is_checkup = next.is_checkup;
    return true;
  }
}

}  // namespace

std::string request_to_begin(const ProbeContext& context) {
  const Plan& plan = context.plan;
  const NextRun next{context.clock.anchor, plan.interval, plan.is_whole_node, plan.is_survey,
                     plan.is_checkup};
  std::string request(1 + sizeof next, kRequestBegin);
  std::memcpy(request.data() + 1, &next, sizeof next);
  return request;
}

void run_sampler(const MakeProbe& make_probe, ProbeContext context, const Descriptor& socket,
                 SamplerState& state) {
  set_log_sink([&](std::string_view line) { context.spools->log.push(line); });
  do {
    std::string reply;
    state.note_progress();
    try {
      reply = sample_run(make_probe, context, socket, state);
    } catch (const Error& error) {
      reply = strf("{}{}", kReplyRefused, error.what());
    }
    state.cpu_time = own_cpu_time().value;
    state.busy_since = -1;
    send_message(socket, reply);
    if (reply.front() == kReplyRefused) return;
  } while (await_next_run(socket, context));
}

}  // namespace wattmark
