#include "sampling/job_tree.hpp"

#include <unistd.h>

#include <map>

#include "os/clock.hpp"

namespace wattmark {
namespace {

constexpr Seconds kShortestWatchPeriod{0.1};
constexpr Seconds kLongestWatchPeriod{10};
/// Reading page tables may take this share of one CPU, unless the job has grown.
constexpr double kPageTableShare = 0.005;

constexpr std::string_view kTrialStarted = "s";
constexpr std::string_view kLookNow = "l";

Seconds cpu_time_of_all(const std::vector<ProcessFacts>& processes) {
  Seconds time;
  for (const ProcessFacts& process : processes) time += process.cpu_time;
  return time;
}

}  // namespace

class JobTree::Watcher {
 public:
  explicit Watcher(const JobTree& tree) : tree_(tree), state_(*tree.state_) {}

  void run(const Descriptor& socket) {
    while (true) {
      wait_until_readable(socket.get(), period());
      const std::optional<std::string> request = receive_message(socket);
      if (request && request->empty()) return;
      if (request == kTrialStarted) {
        trial_ = {};
        continue;
      }
      const std::vector<ProcessFacts> processes = tree_.processes();
      if (state_.first != 0 && !tree_.attached_) follow_unwaited(processes);
      if (request) {
        send_message(socket, kLookNow);
      } else if (state_.first != 0 && !processes.empty()) {
        note_states(processes);
        read_memory(processes);
      }
    }
  }

 private:
  struct Trial {
    Seconds began = boot_time();
    Seconds looked = began;
    std::map<int, Seconds> unwaited;  ///< CPU time, by PID.
    Bytes largest_resident;           ///< At a reading of the page tables.
    Seconds page_tables_due;
  };

  Seconds period() const {
    if (state_.first == 0) return Seconds(3600);
    if (state_.has_unwaited) return kShortestWatchPeriod;
    return std::clamp((boot_time() - trial_.began) / 10.0, kShortestWatchPeriod,
                      kLongestWatchPeriod);
  }

  void follow_unwaited(const std::vector<ProcessFacts>& processes) {
    std::map<int, bool> ignores_children;
    for (const ProcessFacts& each : processes) ignores_children[each.pid] = each.ignores_children;
    for (const auto& [pid, time] : std::exchange(trial_.unwaited, {})) {
      if (!ignores_children.contains(pid)) state_.unwaited_time += time.value;
    }
    for (const ProcessFacts& each : processes) {
      if (ignores_children[each.parent]) trial_.unwaited[each.pid] = each.cpu_time;
      if (each.ignores_children) state_.has_unwaited = true;
    }
  }

  void note_states(const std::vector<ProcessFacts>& processes) {
    const auto waits_for_disk = [&](const ProcessFacts& process) {
      // vfork blocks a parent in the same way, until the child that shares its memory has started.
      return process.is_blocked && std::ranges::none_of(processes, [&](const ProcessFacts& other) {
               return other.parent == process.pid && other.resident == process.resident;
             });
    };
    const Seconds before = std::exchange(trial_.looked, boot_time());
    if (std::ranges::any_of(processes, waits_for_disk))
      state_.disk_wait += (trial_.looked - before).value;
    if (std::ranges::count(processes, "srun", &ProcessFacts::name) > 0) state_.used_srun = true;
  }

  void read_memory(const std::vector<ProcessFacts>& processes) {
    Bytes memory;
    for (const ProcessFacts& process : processes) memory += process.resident;
    // Forked workers share most of their pages, which that sum counts once for each of them.
    if (processes.size() > 1) {
      const Seconds began = boot_time();
      if (began < trial_.page_tables_due && memory < trial_.largest_resident * 1.1) return;
      trial_.largest_resident = std::max(trial_.largest_resident, memory);
      const Seconds used_before = own_cpu_time();
      const std::optional<Bytes> shared_once = proportional_memory(processes);
      trial_.page_tables_due = began + (own_cpu_time() - used_before) / kPageTableShare;
      if (!shared_once) return;
      memory = *shared_once;
    }
    state_.peak_memory = std::max<double>(state_.peak_memory, memory.value);
  }

  const JobTree& tree_;
  State& state_;
  Trial trial_;
};

JobTree::JobTree(const Plan& plan)
    : supervisor_(getpid()),
      attached_(plan.is_job_record ? 0 : plan.attached_pid),
      ranks_(plan.rank_pids),
      watcher_("wm-memory", [this](const Descriptor& socket) {
        lower_own_priority();
        Watcher(*this).run(socket);
      }) {}

void JobTree::before_trial() {
  at_start_ = cpu_time_of_all(processes_below(supervisor_, HelperProcess::all_pids()));
  state_->ranks_at_start = cpu_time_of_all(processes_of_ranks()).value;
  state_->unwaited_time = state_->peak_memory = state_->disk_wait = 0;
  state_->has_unwaited = state_->used_srun = false;
  update(Seconds(0));
}

void JobTree::trial_started(int first, bool is_container) {
  state_->is_container = is_container;
  state_->first = std::max(first, 0);
  send_message(watcher_.socket, kTrialStarted);
}

void JobTree::update(Seconds collected) {
  const std::vector<int> helpers = HelperProcess::all_pids();
  for (size_t i = 0; i < state_->helpers.size(); ++i)
    state_->helpers.at(i) = i < helpers.size() ? helpers[i] : 0;
  state_->offset = (collected - at_start_).value;
}

Seconds JobTree::trial_ended() {
  if (state_->has_unwaited) {
    // An answer that came too late for an earlier trial is not this one's.
    receive_message(watcher_.socket);
    if (send_message(watcher_.socket, kLookNow))
      wait_until_readable(watcher_.socket.get(), Seconds(1));
  }
  state_->first = 0;
  const Seconds unwaited(state_->unwaited_time);
  // In a container, wattmark-init has counted those that were still running.
  if (state_->is_container) return unwaited;
  return unwaited + cpu_time_of_all(processes_below(supervisor_, HelperProcess::all_pids())) -
         at_start_;
}

std::vector<ProcessFacts> JobTree::processes() const {
  const int first = attached_.value_or(state_->first);
  if (first == 0) return {};
  std::vector<ProcessFacts> all;
  if (!state_->is_container && !attached_)
    all = processes_below(supervisor_, {state_->helpers.begin(), state_->helpers.end()});
  // A container is not below the supervisor, and nor is anything once that has been killed.
  if (const std::optional<ProcessFacts> facts = all.empty() ? process_facts(first) : std::nullopt) {
    all = processes_below(first, {supervisor_});
    all.push_back(*facts);
  }
  append(all, processes_of_ranks());
  return all;
}

std::vector<ProcessFacts> JobTree::processes_of_ranks() const {
  std::vector<ProcessFacts> all;
  for (const int rank : ranks_) {
    const std::optional<ProcessFacts> facts = process_facts(rank);
    if (!facts) continue;
    append(all, processes_below(rank));
    all.push_back(*facts);
  }
  return all;
}

std::optional<Seconds> JobTree::cpu_time_so_far() const {
  if (attached_) return state_->first != 0 ? std::optional(Seconds(state_->offset)) : std::nullopt;
  // This is read first, so that a process that is collected meanwhile is not counted twice.
  const Seconds ended(state_->unwaited_time + (state_->is_container ? 0 : state_->offset.load()));
  const std::vector<ProcessFacts> living = processes();
  if (living.empty()) return std::nullopt;
  return std::max(ended + cpu_time_of_all(living) - Seconds(state_->ranks_at_start), Seconds(0));
}

std::optional<Bytes> JobTree::take_peak_memory() const {
  const double peak = state_->peak_memory.exchange(0);
  return peak > 0 ? std::optional(Bytes(peak)) : std::nullopt;
}

Seconds JobTree::stop() {
  watcher_.stop();
  return watcher_.cpu_time();
}

}  // namespace wattmark
