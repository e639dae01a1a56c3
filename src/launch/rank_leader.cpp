#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "launch/rank_messages.hpp"
#include "launch/ranks.hpp"
#include "launch/slurm_variables.hpp"
#include "os/clock.hpp"
#include "os/environment.hpp"
#include "os/local_socket.hpp"
#include "os/timer.hpp"
#include "os/waiter.hpp"
#include "text/numbers.hpp"

namespace wattmark {
namespace {

using rank_message::kGpuVariables;

/// Slurm learns that the leader's command has failed only when the leader ends, and the other ranks
/// may be waiting for that command for ever.
constexpr Seconds kWaitAfterOwnFailure{10};

struct Arrival {
  OtherRank other;
  RankRequest request;
  std::vector<std::string> gpus;  ///< As the message has them.
};

std::vector<Arrival> await_arrivals(const RankPlace& place) {
  constexpr size_t kFirstVariable = 4;
  std::vector<Arrival> arrivals;
  const Descriptor listener = listen_at(place.address);
  Seconds deadline = boot_time() + rank_message::kLongestWaitForRank;
  while (listener && arrivals.size() + 1 < static_cast<size_t>(place.count) &&
         boot_time() < deadline) {
    wait_until_readable(listener.get(), deadline - boot_time());
    Descriptor connection = accept_from(listener);
    if (!connection) continue;
    wait_until_readable(connection.get(), rank_message::kLongestWaitForRank);
    const auto hello = rank_message::receive(connection).value_or(std::vector<std::string>());
    if (hello.size() != kFirstVariable + kGpuVariables.size()) continue;
    const int pid = peer_of(connection);
    arrivals.push_back({{std::move(connection), parse_count(hello[1]).value_or(0), pid},
                        {hello[2], hello[3]},
                        {hello.begin() + kFirstVariable, hello.end()}});
    deadline = boot_time() + rank_message::kLongestWaitForRank;
  }
  return arrivals;
}

/// The entries of one variable in all the ranks. Nothing if any lacks it, and so sees every GPU.
std::optional<std::vector<std::string>> gpus_of_all(size_t variable,
                                                    const std::vector<Arrival>& arrivals) {
  const std::optional<std::string> own = environment_variable(kGpuVariables.at(variable));
  if (!own) return std::nullopt;
  std::vector<std::string> lists{*own};
  for (const Arrival& each : arrivals) {
    if (each.gpus[variable].empty()) return std::nullopt;
    lists.push_back(each.gpus[variable].substr(1));
  }
  std::vector<std::string> all;
  for (const std::string& list : lists) {
    for (const std::string_view entry : split(list, ',')) {
      // These hide the GPUs from one rank, and would hide all that came after them.
      if (entry.empty() || entry == "-1" || entry == "NoDevFiles") break;
      if (!is_in(entry, all)) all.emplace_back(entry);
    }
  }
  return all;
}

/// With --gpus-per-task, Slurm may let each task open only its own GPU, which all then call 0.
bool are_gpus_hidden(const std::vector<Arrival>& arrivals) {
  const auto on_node = static_cast<size_t>(slurm_count("SLURM_GPUS_ON_NODE").value_or(0));
  for (size_t i = 0; i < kGpuVariables.size(); ++i) {
    const std::optional<std::vector<std::string>> all = gpus_of_all(i, arrivals);
    if (!all || all->empty()) continue;
    return all->size() < on_node && join(*all, ",") == environment_variable(kGpuVariables.at(i));
  }
  return false;
}

class RanksWorkload : public Workload {
 public:
  RanksWorkload(Command command, Named<std::string> shared_variables,
                const std::vector<OtherRank>& others, int& own_exit_code)
      : own_(make_host_workload(std::move(command))),
        shared_variables_(std::move(shared_variables)),
        others_(others),
        own_exit_code_(own_exit_code) {}

  void start() override {
    std::vector<std::string> message{rank_message::kStart};
    for (const auto& [name, value] : shared_variables_) append(message, {name, value});
    for (const OtherRank& other : others_) {
      if (!rank_message::send(other.connection, message)) continue;
      running_.push_back(&other);
      waiter_.add(other.connection.get());
    }
    own_->start();
    pid_ = own_->pid();
    failure_ = own_->failure();
    look();
  }

  void collect(const Exit& exit) override {
    if (has_ended()) return;
    own_->collect(exit);
    look();
  }

  int descriptor() const override { return has_ended() ? -1 : waiter_.descriptor(); }

  std::vector<std::string> read_messages() override {
    if (has_ended()) return {};
    std::erase_if(running_, [&](const OtherRank* other) { return has_finished(*other); });
    has_given_up_ = timer_.has_expired();
    look();
    return {};
  }

  bool shares_our_group() const override { return own_->shares_our_group(); }

  void signal(int number) override {
    own_->signal(number);
    if (own_->has_ended() && is_in(number, std::array{SIGINT, SIGTERM, SIGHUP, SIGQUIT}))
      give_up_in(kWaitAfterOwnFailure);
  }

  bool signal_all(int number, const std::vector<int>& ours) override {
    for (const OtherRank* other : running_)
      rank_message::send(other->connection, {rank_message::kTimeout, std::to_string(number)});
    return own_->signal_all(number, ours);
  }

  Diagnostics clean_up() override {
    Diagnostics warnings;
    if (!failed_.empty()) {
      warnings.emplace_back(code::kRankFailed,
                            strf("Not every rank succeeded: {}.", some_of(failed_)),
                            "Their output is in srun's, and not in the run.");
    }
    if (has_lost_rank_) {
      warnings.emplace_back(code::kPartOfJob,
                            "A rank's wattmark was killed before it could give its CPU time, so "
                            "energy and carbon are partial.");
    }
    if (!running_.empty()) {
      warnings.emplace_back(
          code::kPartOfJob,
          strf("The measuring ended with the node's first rank, while {} went on, so energy and "
               "carbon are partial.",
               counted(running_.size(), "other rank")));
    }
    return warnings;
  }

 private:
  bool has_finished(const OtherRank& other) {
    const std::optional<std::vector<std::string>> message = rank_message::receive(other.connection);
    if (!message) return false;
    waiter_.remove(other.connection.get());
    // Only SIGKILL ends a rank without a word.
    int code = 128 + SIGKILL;
    if (message->size() == 4) {
      code = parse_count(message->at(1)).value_or(code);
      others_time_ += Seconds(parse_number(message->at(2)).value_or(0));
      others_memory_ = std::max(others_memory_, Bytes(parse_number(message->at(3)).value_or(0)));
    } else {
      has_lost_rank_ = true;
    }
    if (code != 0) failed_.push_back(strf("rank {} exited with {}", other.rank, code));
    if (first_failure_ == 0) first_failure_ = code;
    return true;
  }

  void give_up_in(Seconds wait) {
    if (!std::exchange(is_giving_up_, true)) timer_.set(wait);
  }

  void look() {
    const TrialEnded& own = own_->ending();
    // Until the end, the sampler reads the other ranks' time for itself.
    ending_.cpu_time = own.cpu_time;
    if (!own.exit_code) return;
    if (own_exit_code_ == 0) own_exit_code_ = *own.exit_code;
    if (own.exit_code != 0) give_up_in(kWaitAfterOwnFailure);
    if (!running_.empty() && !has_given_up_) return;
    end_with(own.exit_code != 0 ? own.exit_code : first_failure_, own.signal);
    ending_.cpu_time = own.cpu_time.value_or(Seconds(0)) + others_time_;
    ending_.max_rss = std::max(own.max_rss.value_or(Bytes(0)), others_memory_);
  }

  std::unique_ptr<Workload> own_;
  Named<std::string> shared_variables_;
  const std::vector<OtherRank>& others_;
  int& own_exit_code_;
  std::vector<const OtherRank*> running_;
  Timer timer_;
  Waiter waiter_{timer_.descriptor()};
  bool is_giving_up_ = false;
  bool has_given_up_ = false;
  bool has_lost_rank_ = false;
  int first_failure_ = 0;
  std::vector<std::string> failed_;
  Seconds others_time_;
  Bytes others_memory_;
};

}  // namespace

std::optional<RankPlace> find_rank_place() {
  const std::optional<int> local = parse_count(slurm_text("SLURM_LOCALID"));
  const std::string step = slurm_text("SLURM_STEP_ID");
  if (!local || step.empty()) return std::nullopt;
  const std::vector<int> counts = counts_by_node(slurm_text("SLURM_STEP_TASKS_PER_NODE"));
  const auto node = static_cast<size_t>(slurm_count("SLURM_NODEID").value_or(0));
  if (node >= counts.size() || counts[node] < 2) return std::nullopt;
  return RankPlace{slurm_count("SLURM_PROCID").value_or(0), counts[node], local == 0,
                   strf("wattmark-ranks-{}-{:.12}.{:.12}-{}", geteuid(), slurm_text("SLURM_JOB_ID"),
                        step, node)};
}

RankLeader::RankLeader(const RankPlace& place, const RankRequest& request, bool can_share) {
  std::vector<Arrival> arrivals = await_arrivals(place);
  absent_ = place.count - 1 - arrivals.size();
  const auto send_away = [&](const Arrival& each) {
    const bool has_our_folder = !request.out.empty() && each.request.out == request.out;
    rank_message::send(each.other.connection,
                       {has_our_folder ? rank_message::kAloneElsewhere : rank_message::kAlone});
    return true;
  };
  std::erase_if(arrivals, [&](const Arrival& each) {
    const bool is_alike =
        each.request.out == request.out && each.request.options == request.options;
    return !(can_share && is_alike) && send_away(each);
  });
  if (absent_ > 0) {
    notes_.emplace_back(
        code::kRanksApart,
        strf("This run leaves out {} on this node that did not start wattmark in time.",
             counted(absent_, "rank")));
  }
  if (!arrivals.empty() && are_gpus_hidden(arrivals)) {
    notes_.emplace_back(
        code::kRanksApart,
        "Slurm hides each rank's GPUs from the others, so each is measured by itself.",
        "For one run on each node, ask for GPUs with --gpus-per-node.");
    std::erase_if(arrivals, send_away);
  }
  for (size_t i = 0; i < kGpuVariables.size() && !arrivals.empty(); ++i) {
    const char* name = kGpuVariables.at(i);
    const std::optional<std::vector<std::string>> all = gpus_of_all(i, arrivals);
    if (const std::optional<std::string> own = environment_variable(name))
      own_variables_.emplace_back(name, *own);
    if (all) {
      setenv(name, join(*all, ",").c_str(), 1);
    } else {
      unsetenv(name);
    }
  }
  others_.reserve(arrivals.size());
  for (Arrival& each : arrivals) others_.push_back(std::move(each.other));
}

std::unique_ptr<Workload> RankLeader::make_workload(Command command) {
  Named<std::string> shared = command.environment;
  append(command.environment, own_variables_);
  return std::make_unique<RanksWorkload>(std::move(command), std::move(shared), others_,
                                         own_exit_code_);
}

}  // namespace wattmark
