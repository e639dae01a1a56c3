// Watching a process that was running before wattmark.

#include <csignal>

#include "launch/watched_tree.hpp"
#include "launch/workload.hpp"
#include "os/clock.hpp"
#include "os/timer.hpp"

namespace wattmark {
namespace {

constexpr Seconds kShortestLookPeriod{0.1};
/// Looking may take this share of one CPU.
constexpr double kLookingShare = 0.01;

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
  int descriptor() const override { return has_ended() ? -1 : timer_.descriptor(); }

  std::vector<std::string> read_messages() override {
    if (has_ended() || !timer_.has_expired()) return {};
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
    timer_.set(length_ ? std::min(began_ + *length_ - boot_time(), wait) : wait);
  }

  WatchedTree tree_;
  std::optional<Seconds> length_;
  Timer timer_;
  Seconds began_;
  Seconds at_start_;
};

}  // namespace

std::unique_ptr<Workload> make_attached_workload(int pid, std::optional<Seconds> length) {
  return std::make_unique<AttachedWorkload>(pid, length);
}

}  // namespace wattmark
