#include "serve/load.hpp"

#include <unistd.h>

#include <cmath>
#include <map>
#include <random>

#include "model/secrets.hpp"
#include "model/strf.hpp"
#include "os/clock.hpp"
#include "os/process.hpp"
#include "os/process_table.hpp"
#include "serve/transfers.hpp"
#include "text/words.hpp"

namespace wattmark::serving {
namespace {

constexpr Seconds kStallCheckPeriod{0.1};
/// Between these, replies are read, so that a burst of new requests does not delay their timing.
constexpr int kMostSentInARow = 4;
constexpr int kFewestFailuresToGiveUp = 3;

Seconds own_busy_time() {
  Seconds time = own_cpu_time();
  for (const auto& [thread, waited] : cpu_waits_of(getpid())) time += waited;
  return time;
}

class LoadRunner {
 public:
  LoadRunner(const LoadOptions& options, const Prompts& prompts, const SteadyCallback& on_steady)
      : options_(options),
        prompts_(prompts),
        on_steady_(on_steady),
        transfers_(options.url + (options.is_chat ? "/v1/chat/completions" : "/v1/completions"),
                   headers_for(options), kMostStreams) {
    if (options.rate > 0) arrivals_ = poisson_arrivals(options);
    load_.requests.reserve(options.requests);
    load_.repeated_prompts = prompts.repeated();
  }

  Load run() && {
    const Seconds busy_before = own_busy_time();
    next_body_ = prompts_.body_of(0);
    load_.began = latest_token_ = boot_time();
    Seconds stall_check = load_.began + kStallCheckPeriod;
    while (!streams_.empty() || has_more()) {
      for (int i = 0; i < kMostSentInARow && next_due() <= boot_time(); ++i) send_next();
      for (const EndedTransfer& each : transfers_.advance(std::min(next_due(), stall_check)))
        finish(each);
      if (boot_time() < stall_check) continue;
      note_delay(stall_check);
      stop_stalled();
      stall_check = boot_time() + kStallCheckPeriod;
    }
    load_.client_busy = (own_busy_time() - busy_before) / (boot_time() - load_.began);
    if (stage_ == Stage::steady) end_steady_part(load_.ended);
    return std::move(load_);
  }

 private:
  enum class Stage { ramp_up, steady, drain };

  struct Stream {
    ReplyReader reader;
    int steady_chunks = 0;
  };

  int sent() const { return static_cast<int>(load_.requests.size()); }
  bool has_more() const { return sent() < options_.requests && !has_given_up_; }

  Seconds next_due() const {
    const int most = options_.rate > 0 ? kMostStreams : options_.concurrency;
    if (!has_more() || std::ssize(streams_) >= most) return Seconds(INFINITY);
    return options_.rate > 0 ? load_.began + arrivals_[sent()] : load_.began;
  }

  void note_delay(Seconds due) {
    load_.client_delay = std::max(load_.client_delay, boot_time() - due);
  }

  void send_next() {
    const int id = sent();
    const Seconds due = options_.rate > 0 ? next_due() : boot_time();
    note_delay(due);
    load_.requests.push_back({due, next_body_.output_tokens});
    Stream& stream =
        streams_.emplace(id, Stream{ReplyReader(next_body_.output_tokens)}).first->second;
    transfers_.start(id, std::move(next_body_.json),
                     [this, &stream](std::string_view bytes) { return receive(stream, bytes); });
    next_body_ = prompts_.body_of(sent());
  }

  bool receive(Stream& stream, std::string_view bytes) {
    const Seconds now = boot_time();
    const int before = stream.reader.chunks();
    const bool is_sound = stream.reader.add(bytes, now);
    if (stream.reader.chunks() > before) latest_token_ = now;
    if (stage_ == Stage::steady) stream.steady_chunks += stream.reader.chunks() - before;
    return is_sound;
  }

  /// A request may wait in a queue for as long as the server is giving tokens to others.
  void stop_stalled() {
    const Seconds now = boot_time();
    std::vector<int> stalled;
    for (const auto& [id, stream] : streams_) {
      const bool lingers = now - stream.reader.done_at().value_or(now) > kStallCheckPeriod;
      if (lingers || now - std::max(latest_token_, load_.requests[id].due) > options_.stall_timeout)
        stalled.push_back(id);
    }
    for (const int id : stalled) {
      finish(transfers_.stop(id, strf("the server stalled: no token for {:g} s (stall_timeout)",
                                      options_.stall_timeout.value)));
    }
  }

  void finish(const EndedTransfer& transfer) {
    const Stream stream = std::move(streams_.extract(transfer.id).mapped());
    Request& request = load_.requests[transfer.id];
    request.reply = stream.reader.finish(transfer.status, transfer.broken);
    if (!request.reply.failure.empty()) {
      request.reply.failure = safe_to_show(request.reply.failure, options_);
      load_.ended = boot_time();
      const int first_ones = std::max(options_.concurrency, kFewestFailuresToGiveUp);
      if (transfer.id < first_ones && ++first_failures_ == first_ones && stage_ == Stage::ramp_up)
        has_given_up_ = true;
      return;
    }
    load_.ended = std::max(load_.ended, request.reply.last_token);
    request.steady_share = stream.steady_chunks / std::max(1.0, 1.0 * stream.reader.chunks());
    has_given_up_ = false;
    if (stage_ == Stage::ramp_up) {
      load_.has_steady_part = sent() * 2 <= options_.requests;
      load_.steady_began = load_.has_steady_part ? boot_time() : load_.began;
      stage_ = Stage::steady;
      on_steady_(true, load_.steady_began);
    } else if (stage_ == Stage::steady && load_.has_steady_part && !has_more()) {
      end_steady_part(boot_time());
    }
    if (!load_.has_steady_part) request.steady_share = 1;
  }

  void end_steady_part(Seconds time) {
    stage_ = Stage::drain;
    load_.steady_time = time - load_.steady_began;
    on_steady_(false, time);
  }

  const LoadOptions& options_;
  const Prompts& prompts_;
  const SteadyCallback& on_steady_;
  Transfers transfers_;
  std::vector<Seconds> arrivals_;
  RequestBody next_body_;  ///< Made ahead, so that making it is in no request's time.
  std::map<int, Stream> streams_;
  Load load_;
  Stage stage_ = Stage::ramp_up;
  Seconds latest_token_;
  int first_failures_ = 0;
  bool has_given_up_ = false;
};

}  // namespace

Load run_load(const LoadOptions& options, const Prompts& prompts, const SteadyCallback& on_steady) {
  return LoadRunner(options, prompts, on_steady).run();
}

std::vector<Seconds> poisson_arrivals(const LoadOptions& options) {
  std::mt19937_64 random((uint64_t{options.seed} << 32) + options.first_prompt);
  std::exponential_distribution<double> gap;
  std::vector<Seconds> times(options.requests);
  for (size_t i = 1; i < times.size(); ++i) times[i] = times[i - 1] + Seconds(gap(random));
  if (times.size() < 2) return times;
  const double scale = (options.requests - 1) / options.rate / times.back().value;
  for (Seconds& time : times) time = time * scale;
  return times;
}

std::vector<std::string> headers_for(const LoadOptions& options) {
  // Without the empty Expect, libcurl waits for leave to send a long prompt.
  std::vector<std::string> headers{"Content-Type: application/json", "Expect:"};
  if (!options.key.empty()) headers.push_back("Authorization: Bearer " + options.key);
  return headers;
}

std::string safe_to_show(std::string_view text, const LoadOptions& options) {
  constexpr size_t kLongest = 240;
  const std::string hidden =
      options.key.empty() ? std::string(text) : replace_all(text, options.key, kMask);
  std::string line;
  for (const std::string_view word : words_of(hidden)) {
    if (line.size() + word.size() > kLongest) return line + " ...";
    line.append(line.empty() ? "" : " ").append(word);
  }
  return line;
}

}  // namespace wattmark::serving
