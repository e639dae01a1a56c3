#include <poll.h>

#include "launch/rank_messages.hpp"
#include "launch/ranks.hpp"
#include "model/error.hpp"
#include "os/clock.hpp"
#include "os/environment.hpp"
#include "os/local_socket.hpp"
#include "os/process_table.hpp"
#include "os/signals.hpp"
#include "text/numbers.hpp"

namespace wattmark {
namespace {

Descriptor reach_leader(const RankPlace& place) {
  const Seconds deadline = boot_time() + rank_message::kLongestWaitForRank;
  for (Seconds pause(0.001);; pause = std::min(pause * 2, Seconds(0.05))) {
    Descriptor connection = connect_to(place.address);
    if (connection || boot_time() > deadline) return connection;
    sleep_for(pause);
  }
}

/// Slurm signals every process of a step, and a terminal all of its group.
bool has_reached_command(const Signal& signal) {
  const std::optional<ProcessFacts> sender = process_facts(signal.sender);
  return signal.from_terminal || (sender && sender->name == "slurmstepd");
}

class RankFollower {
 public:
  RankFollower(Descriptor leader, std::vector<std::string> command, int trials)
      : leader_(std::move(leader)), command_(std::move(command)), trials_left_(trials) {}

  RankOutcome run() {
    while (workload_ || (leader_ && !is_leaving_)) {
      std::array<pollfd, 2> watched{{{signals_.descriptor(), POLLIN}, {leader_.get(), POLLIN}}};
      wait_for_any(watched.data(), watched.size(), std::nullopt);
      while (const std::optional<Signal> signal = signals_.next()) take(*signal);
      if (const auto message = leader_ ? rank_message::receive(leader_) : std::nullopt)
        take(*message);
      if (workload_ && workload_->has_ended()) report_end(workload_->ending());
    }
    if (!outcome_.exit_code && !is_alone_)
      throw Error("the first rank on this node could not begin the run, and says why");
    if (outcome_.exit_code == 0 && trials_left_ > 0) {
      outcome_.failure = strf("the first rank on this node ended the run with {} to go",
                              counted(trials_left_, "trial"));
      outcome_.exit_code = 125;
    }
    return outcome_;
  }

 private:
  void take(const Signal& signal) {
    if (signal.number == SIGCHLD) {
      while (const std::optional<Exit> exit = reap(-1)) {
        if (workload_) workload_->collect(*exit);
      }
      return;
    }
    if (workload_ && !has_reached_command(signal)) workload_->signal(signal.number);
    if (is_ignored(signal.number) || signal.number == SIGUSR1 || signal.number == SIGUSR2) return;
    is_leaving_ = true;
    if (!workload_ && trials_left_ > 0) note_exit(128 + signal.number);
  }

  void take(const std::vector<std::string>& message) {
    if (message.empty()) return leader_.close();
    if (message[0] == rank_message::kStart) {
      if (!is_leaving_) start(message);
    } else if (message[0] == rank_message::kTimeout) {
      has_timed_out_ = true;
      if (workload_) workload_->signal_all(parse_count(message.back()).value_or(0), {});
    } else {
      outcome_.needs_own_folder = message[0] == rank_message::kAloneElsewhere;
      is_alone_ = is_leaving_ = true;
    }
  }

  void start(const std::vector<std::string>& message) {
    // The leader has given up on the last trial, which is still going on here.
    if (workload_) return;
    Command command{command_};
    for (size_t i = 1; i + 1 < message.size(); i += 2)
      command.environment.emplace_back(message[i], message[i + 1]);
    adopt_orphans();
    workload_ = make_host_workload(std::move(command));
    workload_->start();
    outcome_.failure = workload_->failure();
  }

  void report_end(const TrialEnded& ending) {
    const int code = has_timed_out_ ? kTimedOut : ending.exit_code.value_or(0);
    rank_message::send(leader_, {rank_message::kEnded, std::to_string(code),
                                 strf("{}", ending.cpu_time.value_or(Seconds(0)).value),
                                 strf("{}", ending.max_rss.value_or(Bytes(0)).value)});
    note_exit(code);
    // Slurm should hear of a failure at once. After a success, waiting for the leader keeps the
    // ranks in step for any wattmark run that comes next in their script.
    if (--trials_left_ == 0 && outcome_.exit_code != 0) is_leaving_ = true;
    workload_.reset();
  }

  void note_exit(int code) {
    if (outcome_.exit_code.value_or(0) == 0) outcome_.exit_code = code;
  }

  Descriptor leader_;
  std::vector<std::string> command_;
  int trials_left_;
  SignalQueue signals_{SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
  std::unique_ptr<Workload> workload_;  ///< During a trial.
  RankOutcome outcome_;
  bool is_alone_ = false;
  bool is_leaving_ = false;
  bool has_timed_out_ = false;
};

}  // namespace

RankOutcome follow_leader(const RankPlace& place, const RankRequest& request,
                          const std::vector<std::string>& command, int trials) {
  std::vector<std::string> hello{rank_message::kHello, std::to_string(place.rank), request.out,
                                 request.options};
  for (const char* name : rank_message::kGpuVariables) {
    const std::optional<std::string> value = environment_variable(name);
    hello.push_back(value ? '=' + *value : "");
  }
  Descriptor leader = reach_leader(place);
  if (!rank_message::send(leader, hello)) return {};
  return RankFollower(std::move(leader), command, trials).run();
}

}  // namespace wattmark
