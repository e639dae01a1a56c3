#include "measure/sampler.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <new>

#include "measure/log.hpp"
#include "model/error.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr int kMostStarts = 4;
/// A recorded firmware fault held each call for 6 s, and that sampler was worth keeping.
constexpr Seconds kLongestCall{15};
/// Without persistence mode, the driver takes seconds to wake each card.
constexpr Seconds kLongestStart{120};

SamplerState* make_shared_state() {
  void* memory = mmap(nullptr, sizeof(SamplerState), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    throw Error("cannot get memory for a sampler: {}", describe_errno(errno));
  return new (memory) SamplerState;
}

}  // namespace

Sampler::Sampler(std::string kind, MakeProbe make_probe)
    : kind_(std::move(kind)), make_probe_(std::move(make_probe)), state_(make_shared_state()) {}

Sampler::~Sampler() {
  stop();
  munmap(state_, sizeof(SamplerState));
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
  if (socket_ && send_message(socket_, request_to_begin(context))) return;
  stop();
  start();
}

void Sampler::start() {
  ++starts_;
  is_awaited_ = false;
  state_->has_started = state_->has_unread_mark = false;
  state_->cpu_time = 0;
  state_->note_progress();
  try {
    Ends ends = make_message_pair();
    const std::string title = strf("wm-{}-sampler", lower_case(kind_));
    pid_ = fork_helper(title.c_str(), {ends.theirs.get()},
                       [&] { run_sampler(make_probe_, *context_, ends.theirs, *state_); });
    if (pid_ < 0) throw Error("{}", describe_errno(errno));
    socket_ = std::move(ends.ours);
    kLog(LogLevel::debug, "the {} sampler is PID {}", kind_, pid_);
  } catch (const Error& error) {
    report_(
        {"sensor_gap", strf("The {} sampler could not be started ({}), so its figures are missing. "
                            "Check the limits on processes and files.",
                            kind_, error.what())});
  }
}

bool Sampler::is_starting() {
  read_replies();
  return socket_ && !state_->has_started;
}

void Sampler::request(Occasion occasion, bool wants_answer) {
  // Marks would otherwise fill the socket, and the request at the end would be lost.
  if (occasion == Occasion::mark && !wants_answer && state_->has_unread_mark.exchange(true)) return;
  send(static_cast<char>(occasion), wants_answer);
}

void Sampler::send(char letter, bool wants_answer) {
  read_replies();
  if (!socket_ || has_no_work_) return;
  const std::string number = wants_answer ? std::to_string(++asked_) : "";
  is_awaited_ = is_awaited_ || wants_answer;
  send_message(socket_, letter + number);
  state_->requests.fetch_add(1, std::memory_order_release);
}

void Sampler::read_replies() {
  while (socket_) {
    const std::optional<std::string> reply = receive_message(socket_);
    if (!reply) return;
    if (reply->empty()) return socket_.close();
    is_overdue_ = has_failed_to_start_ = false;
    const char kind = reply->front();
    if (kind == kReplyDone && reply->substr(1) == std::to_string(asked_)) is_awaited_ = false;
    if (kind == kReplyRefused) refusal_ = reply->substr(1);
    if (kind == kReplyRefused || kind == kReplyNoDevices) {
      has_no_work_ = true;
      is_awaited_ = false;
      if (kind == kReplyRefused || !is_kept_) socket_.close();
    }
  }
}

void Sampler::await(Seconds for_a_call, Seconds in_all) {
  const Seconds began = boot_time();
  for (read_replies(); socket_ && is_awaited_ && !is_overdue_; read_replies()) {
    const Seconds deadline =
        std::min(std::max(began, Seconds(state_->busy_since)) + for_a_call, began + in_all);
    if (boot_time() >= deadline) {
      is_overdue_ = true;
      kLog(LogLevel::info, "the {} sampler did not answer in time", kind_);
      report_(sensor_hung(kind_));
    }
    wait_until_readable(socket_.get(), deadline - boot_time());
  }
}

void Sampler::check() {
  const Seconds since(state_->busy_since);
  if (pid_ <= 0 || since < Seconds(0) ||
      boot_time() - since < (state_->has_started ? kLongestCall : kLongestStart)) {
    return;
  }
  kLog(LogLevel::info, "the {} sampler is stuck; replacing it", kind_);
  report_(sensor_hung(kind_));
  kill(pid_, SIGKILL);
  killed_.push_back(pid_);
  is_overdue_ = true;
  replace();
}

void Sampler::replace() {
  pid_ = -1;
  socket_.close();
  if (starts_ == kMostStarts || context_ == nullptr) return;
  start();
  request(Occasion::mark, false);
}

bool Sampler::collect(const Exit& exit) {
  if (exit.pid != pid_ && std::erase(killed_, exit.pid) == 0) return false;
  cpu_time_ += exit.cpu_time;
  if (exit.pid != pid_) return true;
  read_replies();
  if (has_no_work_) {
    pid_ = -1;
    socket_.close();
    return true;
  }
  const std::string how =
      exit.signal ? strsignal(*exit.signal) : strf("exit code {}", exit.code.value_or(0));
  kLog(LogLevel::info, "the {} sampler ended: {}", kind_, how);
  report_(
      {"sensor_gap", strf("The {} sampler crashed ({}), most likely in the driver, so figures may "
                          "be partial or missing. Check the driver, then measure again.",
                          kind_, how)});
  replace();
  return true;
}

void Sampler::ask_to_finish() {
  send(kRequestFinish, true);
}

Seconds Sampler::finish() {
  read_replies();
  // One that has not answered could still write into a run that has been summarised.
  if (!is_kept_ || is_awaited_ || !socket_) stop();
  context_ = nullptr;
  report_ = nullptr;
  const Seconds used = cpu_time_ + Seconds(pid_ > 0 ? state_->cpu_time.load() : 0);
  return std::max(used - std::exchange(cpu_time_charged_, used), Seconds(0));
}

void Sampler::stop() {
  socket_.close();
  if (pid_ > 0) {
    if (const auto exit = reap_within(pid_, Seconds(is_overdue_ ? 0 : 0.5))) {
      cpu_time_ += exit->cpu_time;
    } else {
      kill(pid_, SIGKILL);
      killed_.push_back(pid_);
    }
    pid_ = -1;
  }
  // One that is stuck in the kernel dies when the call returns, and is not waited for.
  for (const int pid : std::exchange(killed_, {})) {
    if (const auto exit = reap_within(pid, Seconds(0.2))) cpu_time_ += exit->cpu_time;
  }
}

std::vector<int> Sampler::pids() const {
  std::vector<int> all = killed_;
  if (pid_ > 0) all.push_back(pid_);
  return all;
}

}  // namespace wattmark
