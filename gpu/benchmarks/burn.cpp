// Each device burns in a process of its own, because CUDA cannot go on after a fault. One that dies
// is counted and started again.
//
// A worker says "ready BYTES", reads the time at which to stop, and then says "work OPERATIONS
// SECONDS", "wrong COUNT", "stopped" and "checked PRODUCTS", or "error WORDS" at any point.

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#include "benchmarks/benchmarks.hpp"
#include "benchmarks/measurement.hpp"
#include "benchmarks/number_formats.hpp"
#include "os/clock.hpp"
#include "os/descriptor.hpp"
#include "os/process.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark::gpu {
namespace {

constexpr Seconds kSetUpTimeout{120};
constexpr Seconds kEndTimeout{20};
constexpr Seconds kMinute{60};

struct Rate {
  double operations = 0;
  double seconds = 0;

  void add(const Rate& more) {
    operations += more.operations;
    seconds += more.seconds;
  }
  double value() const { return operations / seconds; }
};

class Worker {
 public:
  Worker(std::vector<std::string> command, const std::string& device, Seconds length)
      : command_(std::move(command)), window_(std::min(kMinute, length / 3)) {
    command_.insert(command_.end(), {"--worker", device});
  }

  void start() {
    Ends ends = make_message_pair();
    const Spawned child = spawn({.arguments = command_,
                                 .input = ends.theirs.get(),
                                 .output = ends.theirs.get(),
                                 .ends_with_us = true});
    if (child.failure != 0) throw Error("cannot start a worker: {}", describe_errno(child.failure));
    pid_ = child.pid;
    socket = std::move(ends.ours);
    is_ready = false;
  }

  void begin(Period period) {
    period_ = period;
    if (is_ready) send_message(socket, strf("{}", period.end.value));
  }

  void listen() {
    while (const std::optional<std::string> line = receive_message(socket)) {
      if (line->empty()) return reap();
      take(trim(*line));
    }
  }

  void give_up() {
    if (!socket) return;
    if (error_.empty()) error_ = "the device hung";
    kill(pid_, SIGKILL);
    period_.reset();
    reap();
  }

  void conclude(Member& member, Seconds length) const {
    member.add({"wrong_values", "", Better::lower, Across::sum, true}, wrong_);
    member.add({"crashes", "", Better::lower, Across::sum, true}, crashes_);
    member.add({"crashes_per_hour", "1/h", Better::lower, Across::sum, true},
               crashes_ * 3600 / length.value);
    std::vector<std::string> faults;
    if (wrong_ > 0) faults.push_back(counted(static_cast<size_t>(wrong_), "wrong value"));
    if (crashes_ > 0) faults.push_back(strf("{} crash{}", crashes_, crashes_ > 1 ? "es" : ""));
    if (!error_.empty()) faults.push_back(error_);
    if (faults.empty() && (checked_ == 0 || all_.seconds <= 0))
      faults.emplace_back("the device did no work");
    member.failure = join(faults, "; ");
    if (!faults.empty()) return;
    member.add({"flops", "FLOP/s", Better::higher, Across::sum}, all_.value());
    member.add({"products_checked", "", Better::neither, Across::sum}, checked_);
    member.add({"memory_tested", "B", Better::neither, Across::sum}, bytes_);
    const Kind fall{"speed_fall", "%", Better::lower, Across::most};
    first_.seconds > 0 && last_.seconds > 0
        ? member.add(fall, (1 - last_.value() / first_.value()) * 100)
        : member.skip(fall, "the burn was too short");
  }

  Descriptor socket;
  bool is_ready = false;
  bool has_stopped = false;

 private:
  void take(std::string_view line) {
    const std::vector<std::string_view> fields = words_of(line);
    if (fields.empty()) return;
    const auto number = [&](size_t i) {
      return i < fields.size() ? parse_number(fields[i]).value_or(0) : 0;
    };
    if (fields[0] == "error" && error_.empty()) error_ = trim(line.substr(fields[0].size()));
    if (fields[0] == "wrong") wrong_ += number(1);
    if (fields[0] == "checked") checked_ += number(1);
    if (fields[0] == "stopped") has_stopped = true;
    if (fields[0] == "ready") {
      is_ready = true;
      bytes_ = number(1);
      if (period_) begin(*period_);
    }
    if (fields[0] != "work" || !period_) return;
    const Rate rate{number(1), number(2)};
    all_.add(rate);
    if (boot_time() <= period_->begin + window_) first_.add(rate);
    if (boot_time() > period_->end - window_) last_.add(rate);
  }

  void reap() {
    socket.close();
    const std::optional<Exit> exit = reap_within(pid_, Seconds(5));
    if (exit && exit->code == 0) return;
    if (error_.empty())
      error_ = exit && exit->signal ? strf("its process died of signal {}", *exit->signal)
                                    : "its process ended early";
    // One that cannot even get ready would only fail again.
    if (!is_ready) return;
    ++crashes_;
    if (period_ && boot_time() < period_->end) start();
  }

  std::vector<std::string> command_;
  Seconds window_;
  int pid_ = -1;
  std::optional<Period> period_;
  Rate all_;
  Rate first_;
  Rate last_;
  double wrong_ = 0;
  double checked_ = 0;
  double bytes_ = 0;
  int crashes_ = 0;
  std::string error_;
};

/// Until every living worker is done, giving up on those that are not by the deadline.
template <class IsDone>
void handle_events(std::vector<Worker>& workers, Seconds deadline, IsDone is_done) {
  const auto is_awaited = [&](const Worker& worker) { return worker.socket && !is_done(worker); };
  while (std::any_of(workers.begin(), workers.end(), is_awaited) && boot_time() < deadline) {
    std::vector<pollfd> watched;
    watched.reserve(workers.size());
    for (const Worker& worker : workers) watched.push_back({worker.socket.get(), POLLIN});
    wait_for_any(watched.data(), watched.size(), deadline - boot_time());
    for (size_t i = 0; i < workers.size(); ++i) {
      if (watched[i].revents != 0) workers[i].listen();
    }
  }
  for (Worker& worker : workers) {
    if (is_awaited(worker)) worker.give_up();
  }
}

}  // namespace

void run_burn(const Options& options, const std::vector<std::string>& command, Outcome& outcome) {
  label_kernel(options, outcome);
  std::vector<std::string> arguments = command;
  // Tensor cores draw the most power.
  const Precision usual =
      *find(outcome.parameters, "kernel") == "portable" ? Precision::fp32 : Precision::fp16;
  const char* precision = kPrecisionNames.at(
      static_cast<size_t>(options.precisions.empty() ? usual : options.precisions[0]));
  if (options.precisions.empty()) arguments.insert(arguments.end(), {"--precisions", precision});
  outcome.parameters.emplace_back("precision", precision);
  if (precision == std::string_view("fp8")) label_fp8(outcome);
  outcome.headline = {"flops"};

  std::vector<Worker> workers;
  for (size_t i = 0; i < outcome.members.size(); ++i)
    workers
        .emplace_back(arguments, id_or_position(outcome.members[i].device->facts, i), options.time)
        .start();
  handle_events(workers, boot_time() + kSetUpTimeout,
                [](const Worker& worker) { return worker.is_ready; });
  mark("burn");
  const Period period{boot_time(), boot_time() + options.time};
  for (Worker& worker : workers) worker.begin(period);
  handle_events(workers, period.end + kEndTimeout,
                [](const Worker& worker) { return worker.has_stopped; });
  mark("other");
  handle_events(workers, boot_time() + kEndTimeout, [](const Worker&) { return false; });
  for (size_t i = 0; i < workers.size(); ++i) workers[i].conclude(outcome.members[i], options.time);
}

}  // namespace wattmark::gpu
