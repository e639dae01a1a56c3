// Watching processes that are not our children. The kernel tells us neither when they end nor what
// they had used by then, so they are looked at several times a second.

#include <sys/timerfd.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include "launch/workload.hpp"
#include "os/clock.hpp"
#include "os/descriptor.hpp"
#include "os/process_table.hpp"

namespace wattmark {
namespace {

constexpr Seconds kShortestLookPeriod{0.1};
/// Looking may take this share of one CPU.
constexpr double kLookingShare = 0.01;

/// The CPU time of a process and all that it has started, including those that lose their parent.
class WatchedTree {
 public:
  explicit WatchedTree(int root) : root_(root) {
    if (const std::optional<ProcessFacts> facts = process_facts(root)) known_[root] = *facts;
  }

  bool has_ended() const { return !known_.contains(root_) || known_.at(root_).ended; }

  Seconds cpu_time() {
    const std::map<int, ProcessFacts> before = std::exchange(known_, still_there());
    for (const auto& [pid, process] : before) {
      if (!known_.contains(pid) && !has_heir(process, before)) of_the_gone_ += process.cpu_time;
    }
    Seconds time = of_the_gone_;
    for (const auto& [pid, process] : known_) time += process.cpu_time;
    return time;
  }

 private:
  std::map<int, ProcessFacts> still_there() const {
    std::map<int, ProcessFacts> found;
    // Parents come before their children, so each process is read once.
    std::vector<ProcessFacts> oldest_first =
        transformed(known_, [](auto& each) { return each.second; });
    std::ranges::sort(oldest_first, {}, &ProcessFacts::start_ticks);
    for (const ProcessFacts& old : oldest_first) {
      const std::optional<ProcessFacts> now =
          found.contains(old.pid) ? std::nullopt : process_facts(old.pid);
      if (!now || now->start_ticks != old.start_ticks) continue;
      found[old.pid] = *now;
      // wattmark may itself have been started by the process, as from a notebook.
      for (const ProcessFacts& below : processes_below(old.pid, {getpid()}))
        found[below.pid] = below;
    }
    return found;
  }

  /// Whether a process that is still watched has taken its CPU time over, by waiting for it.
  bool has_heir(const ProcessFacts& gone, const std::map<int, ProcessFacts>& before) const {
    for (auto parent = before.find(gone.parent); parent != before.end();
         parent = before.find(parent->second.parent)) {
      if (parent->second.ignores_children) return false;
      if (known_.contains(parent->first)) return true;
    }
    return false;
  }

  int root_;
  std::map<int, ProcessFacts> known_;
  Seconds of_the_gone_;
};

class AttachedWorkload : public Workload {
 public:
  AttachedWorkload(int pid, std::optional<Seconds> length) : tree_(pid), length_(length) {
    pid_ = pid;
  }

  void start() override {
    began_ = boot_time();
    at_start_ = tree_.cpu_time();
    ending_.cpu_time = Seconds(0);
    look_again_in(kShortestLookPeriod);
  }

  void collect(const Exit& /*exit*/) override {}
  int descriptor() const override { return has_ended() ? -1 : timer_.get(); }

  std::vector<std::string> read_messages() override {
    uint64_t expirations = 0;
    if (has_ended() || read(timer_.get(), &expirations, sizeof expirations) <= 0) return {};
    const Seconds cost_before = own_cpu_time();
    look();
    if (tree_.has_ended() || (length_ && boot_time() - began_ >= *length_))
      end_with(0, std::nullopt);
    look_again_in(std::max(kShortestLookPeriod, (own_cpu_time() - cost_before) / kLookingShare));
    return {};
  }

  void signal(int number) override {
    if (has_ended() || !is_in(number, std::array{SIGINT, SIGTERM, SIGHUP, SIGQUIT})) return;
    look();
    end_with(0, std::nullopt);
  }

  bool signal_all(int number, const std::vector<int>& /*ours*/) override {
    signal(number);
    return false;
  }

 private:
  void look() {
    // Time is out of the sum for a moment while it passes from a child to its parent.
    ending_.cpu_time =
        std::max(ending_.cpu_time.value_or(Seconds(0)), tree_.cpu_time() - at_start_);
  }

  void look_again_in(Seconds wait) {
    if (length_) wait = std::clamp(began_ + *length_ - boot_time(), Seconds(1e-6), wait);
    const auto whole = static_cast<time_t>(wait.value);
    const itimerspec due{
        .it_value = {whole, static_cast<long>((wait.value - static_cast<double>(whole)) * 1e9)}};
    timerfd_settime(timer_.get(), 0, &due, nullptr);
  }

  WatchedTree tree_;
  std::optional<Seconds> length_;
  Descriptor timer_{timerfd_create(CLOCK_BOOTTIME, TFD_NONBLOCK | TFD_CLOEXEC)};
  Seconds began_;
  Seconds at_start_;
};

}  // namespace

std::unique_ptr<Workload> make_attached_workload(int pid, std::optional<Seconds> length) {
  return std::make_unique<AttachedWorkload>(pid, length);
}

}  // namespace wattmark
