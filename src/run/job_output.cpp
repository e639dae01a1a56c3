#include "run/job_output.hpp"

#include <poll.h>

#include <cerrno>

#include "model/strf.hpp"

namespace wattmark {

JobOutput::JobOutput(const std::vector<std::pair<int, Path>>& streams) : streams_(streams.size()) {
  for (const auto& [destination, name] : streams) {
    streams_[names_.size()].destination = destination;
    names_.push_back(name);
  }
}

std::vector<SpooledFile> JobOutput::files() {
  std::vector<SpooledFile> files;
  for (OutputStream& stream : streams_)
    files.push_back({names_[files.size()], &stream.saved, SpooledFile::Kind::output});
  return files;
}

void JobOutput::observe(std::function<void(size_t, std::string_view)> take,
                        std::function<void()> note_gap) {
  OutputObserver& observer = observer_.emplace();
  observer.take = std::move(take);
  observer.note_gap = std::move(note_gap);
}

std::unique_ptr<OutputRelay> JobOutput::make_relay(LiveStatus* status) {
  return std::make_unique<OutputRelay>(streams_, observer_ ? &*observer_ : nullptr, status);
}

Diagnostics JobOutput::finish(OutputRelay& relay, SignalRelay& signals, bool is_cut_short) {
  constexpr Seconds kWaitWhenCutShort{1};
  relay.drain();
  for (Seconds waiting_since = boot_time(); !relay.is_done(); relay.serve()) {
    const bool is_hurried = is_cut_short || signals.interruption();
    if (!is_hurried) waiting_since = boot_time();
    if (boot_time() - waiting_since > kWaitWhenCutShort) relay.give_up();
    const auto [carrier, searched] = relay.descriptors();
    std::array<pollfd, 3> watched{
        {{signals.descriptor(), POLLIN}, {carrier, POLLIN}, {searched, POLLIN}}};
    wait_for_any(watched.data(), watched.size(), Seconds(0.1));
    if (watched[0].revents != 0) signals.take(nullptr, relay);
  }
  std::erase_if(staying_, [](const auto& each) { return each->pid() <= 0; });
  if (std::unique_ptr<HelperProcess> carrier = relay.finish())
    staying_.push_back(std::move(carrier));
  cpu_time_ += relay.cpu_time();

  Diagnostics warnings;
  if (relay.was_replaced()) {
    warnings.push_back({code::kOutputLost,
                        "The process that passes the output on was killed and replaced, so a few "
                        "lines may be missing."});
  }
  for (const OutputStream& stream : streams_) {
    const int error = *stream.destination_error;
    if (error == 0 || error == EPIPE) continue;
    warnings.push_back({code::kOutputLost,
                        strf("Some output could not be passed on ({}). The run's folder has it.",
                             error == EINTR ? "nothing was reading it" : describe_errno(error))});
  }
  return warnings;
}

}  // namespace wattmark
