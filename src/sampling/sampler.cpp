#include "sampling/sampler.hpp"

#include <cstring>

#include "model/error.hpp"
#include "sampling/log.hpp"

namespace wattmark {
namespace {

constexpr int kMostStarts = 4;
/// A recorded firmware fault held each call for 6 s, and that sampler was worth keeping.
constexpr Seconds kLongestCall{15};
/// Without persistence mode, the driver takes seconds to wake each card.
constexpr Seconds kLongestStart{120};

}  // namespace

Sampler::Sampler(std::string_view kind, MakeProbe make_probe)
    : kind_(kind), make_probe_(std::move(make_probe)) {}

Sampler::~Sampler() {
  stop();
}

void Sampler::begin(const ProbeContext& context, Report report, bool is_kept) {
  context_ = &context;
  report_ = std::move(report);
  is_kept_ = is_kept;
  starts_ = 0;
  is_awaited_ = is_overdue_ = has_no_work_ = false;
  refusal_.reset();
  state_->write_error = state_->workload_pid = 0;
  state_->is_followed = state_->spares_disk = state_->has_unread_mark = false;
  for (Spool* spool : spools_.all()) spool->reset();
  if (is_connected() && send_message(process_->socket, request_to_begin(context))) return;
  stop();
  state_->gpus_found_size = 0;
  start();
}

void Sampler::start() {
  ++starts_;
  is_awaited_ = false;
  state_->has_started = state_->has_unread_mark = false;
  state_->cpu_time = 0;
  state_->note_progress();
  try {
    auto process = std::make_unique<HelperProcess>(
        strf("wm-{}-sampler", kind_),
        [&](const Descriptor& socket) {
          ProbeContext context = *context_;
          context.spools = &spools_;
          run_sampler(make_probe_, std::move(context), socket, *state_);
        },
        transformed(spools_.all(), &Spool::descriptor));
    if (process->start_error() != 0) throw Error("{}", describe_errno(process->start_error()));
    process_ = std::move(process);
    kLog(LogLevel::debug, "the {} sampler is PID {}", kind_, process_->pid());
  } catch (const Error& error) {
    report_(Diagnostic(code::kSensorGap,
                       strf("The {} sampler could not be started ({}), so its figures are missing.",
                            label_of(kind_), error.what()),
                       "Check the limits on processes and files.")
                .about({kind_}));
  }
}

std::vector<SpooledFile> Sampler::files() {
  const RunFolder names;
  return {{names.events_of(kind_), &spools_.events, SpooledFile::Kind::events},
          {names.samples_of(kind_), &spools_.samples, SpooledFile::Kind::samples},
          {names.log(), &spools_.log}};
}

void Sampler::ask_to_finish() {
  for (Spool* spool : spools_.all()) spool->is_closing() = true;
  send(kRequestFinish, true);
}

bool Sampler::is_starting() {
  read_replies();
  return is_connected() && !state_->has_started;
}

void Sampler::request(Occasion occasion, bool wants_answer) {
  // Marks would otherwise fill the socket, and the request at the end would be lost.
  if (occasion == Occasion::mark && !wants_answer && state_->has_unread_mark.exchange(true)) return;
  send(static_cast<char>(occasion), wants_answer);
}

void Sampler::send(char letter, bool wants_answer) {
  read_replies();
  if (!is_connected() || has_no_work_) return;
  const std::string number = wants_answer ? std::to_string(++asked_) : "";
  is_awaited_ = is_awaited_ || wants_answer;
  send_message(process_->socket, letter + number);
  state_->requests.fetch_add(1, std::memory_order_release);
}

void Sampler::read_replies() {
  while (is_connected()) {
    const std::optional<std::string> reply = receive_message(process_->socket);
    if (!reply) return;
    if (reply->empty()) return process_->socket.close();
    is_overdue_ = has_failed_to_start_ = false;
    const char kind = reply->front();
    if (kind == kReplyDone && reply->substr(1) == std::to_string(asked_)) is_awaited_ = false;
    if (kind == kReplyRefused) refusal_ = reply->substr(1);
    if (kind == kReplyRefused || kind == kReplyNoDevices) {
      has_no_work_ = true;
      is_awaited_ = false;
      if (kind == kReplyRefused || !is_kept_) process_->socket.close();
    }
  }
}

void Sampler::await(Seconds for_a_call, Seconds in_all) {
  const Seconds began = boot_time();
  for (read_replies(); is_connected() && is_awaited_ && !is_overdue_; read_replies()) {
    const Seconds deadline =
        std::min(std::max(began, Seconds(state_->busy_since)) + for_a_call, began + in_all);
    if (boot_time() >= deadline) {
      is_overdue_ = true;
      kLog(LogLevel::info, "the {} sampler did not answer in time", kind_);
      report_(sensor_hung(kind_));
    }
    wait_until_readable(process_->socket.get(), deadline - boot_time());
  }
}

void Sampler::check() {
  const Seconds since(state_->busy_since);
  if (!process_ || since < Seconds(0) ||
      boot_time() - since < (state_->has_started ? kLongestCall : kLongestStart)) {
    return;
  }
  kLog(LogLevel::info, "the {} sampler is stuck; replacing it", kind_);
  report_(sensor_hung(kind_));
  process_->kill();
  is_overdue_ = true;
  replace();
}

void Sampler::replace() {
  replaced_.push_back(std::move(process_));
  if (has_no_work_ || starts_ == kMostStarts || context_ == nullptr) return;
  start();
  request(Occasion::mark, false);
}

void Sampler::check_exit() {
  if (!process_ || !process_->exit()) return;
  read_replies();
  if (has_no_work_) return replace();
  const Exit exit = process_->exit().value_or(Exit());
  const std::string how =
      exit.signal ? strsignal(*exit.signal) : strf("exit code {}", exit.code.value_or(0));
  kLog(LogLevel::info, "the {} sampler ended: {}", kind_, how);
  const std::string fact = strf(
      "The {} sampler crashed ({}), most likely in the driver, so figures may be partial or "
      "missing.",
      label_of(kind_), how);
  report_(
      Diagnostic(code::kSensorGap, fact, "Check the driver, then measure again.").about({kind_}));
  replace();
}

Seconds Sampler::finish() {
  read_replies();
  // One that has not answered could still write into a run that has been summarised.
  if (!is_kept_ || is_awaited_ || !is_connected()) stop();
  context_ = nullptr;
  report_ = nullptr;
  const Seconds used = cpu_time_ + Seconds(process_ ? state_->cpu_time.load() : 0);
  return std::max(used - std::exchange(cpu_time_charged_, used), Seconds(0));
}

void Sampler::stop() {
  if (process_) {
    process_->socket.close();
    process_->stop(Seconds(is_overdue_ ? 0 : 0.5));
    replaced_.push_back(std::move(process_));
  }
  for (const auto& process : std::exchange(replaced_, {})) {
    process->stop();
    cpu_time_ += process->cpu_time();
  }
}

}  // namespace wattmark
