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

Sampler::Sampler(std::string kind, MakeProbe make_probe, RunClock clock, Report report)
    : kind_(std::move(kind)),
      make_probe_(std::move(make_probe)),
      clock_(clock),
      report_(std::move(report)),
      state_(make_shared_state()) {
  start();
}

Sampler::~Sampler() {
  stop();
  munmap(state_, sizeof(SamplerState));
}

void Sampler::start() {
  ++starts_;
  is_ready_ = is_awaited_ = false;
  state_->busy_since = clock_.now().value;
  try {
    Ends ends = make_message_pair();
    const std::string title = strf("wm-{}-sampler", lower_case(kind_));
    pid_ = fork_helper(title.c_str(), {ends.theirs.get()},
                       [&] { run_sampler(make_probe_, ends.theirs, *state_, clock_); });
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

void Sampler::request(Occasion occasion, bool wants_answer) {
  read_replies();
  if (!socket_) return;
  const std::string number = wants_answer ? std::to_string(++asked_) : "";
  is_awaited_ = is_awaited_ || wants_answer;
  send_message(socket_, static_cast<char>(occasion) + number);
}

void Sampler::read_replies() {
  while (socket_) {
    const std::optional<std::string> reply = receive_message(socket_);
    if (!reply) return;
    if (reply->empty()) return socket_.close();
    is_overdue_ = false;
    const char kind = reply->front();
    if (kind == kReplyReady) is_ready_ = true;
    if (kind == kReplyDone && reply->substr(1) == std::to_string(asked_)) is_awaited_ = false;
    if (kind == kReplyRefused) refusal_ = reply->substr(1);
    if (kind == kReplyRefused || kind == kReplyNoDevices) {
      has_no_work_ = true;
      socket_.close();
    }
  }
}

void Sampler::await(Seconds patience) {
  const Seconds deadline = clock_.now() + patience;
  for (read_replies(); socket_ && is_awaited_ && !is_overdue_; read_replies()) {
    if (clock_.now() >= deadline) {
      is_overdue_ = true;
      kLog(LogLevel::info, "the {} sampler did not answer in {} s", kind_, patience.value);
      report_(sensor_hung(kind_));
    }
    wait_until_readable(socket_.get(), deadline - clock_.now());
  }
}

void Sampler::check() {
  const Seconds since(state_->busy_since);
  if (pid_ <= 0 || since < Seconds(0) || clock_.now() - since < kLongestCall) return;
  read_replies();
  if (!is_ready_ && clock_.now() - since < kLongestStart) return;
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
  if (starts_ == kMostStarts) return;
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

void Sampler::ask_to_stop() {
  if (socket_) send_message(socket_, std::string(1, kRequestStop));
  socket_.close();
  has_no_work_ = true;
}

void Sampler::stop() {
  ask_to_stop();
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
