// Trials of two shell commands, each stored as a run under base/, new/ or warmup/.
#pragma once

#include <array>
#include <functional>

#include "os/signals.hpp"
#include "run/supervisor.hpp"

namespace wattmark {

class TrialPairs {
 public:
  TrialPairs(Plan plan, std::array<std::string, 2> commands, RunOptions run_options,
             std::function<void(const std::string&)> progress);

  void warm_up(int trials);
  /// Gives the side's warm-up instead if that failed, and nothing after an interruption.
  std::optional<Summary> run(size_t side);

  bool base_failed_to_warm_up() const { return failed_warmups_[0].has_value(); }
  const Path& folder() const { return folder_.path(); }
  std::optional<int> interruption() const { return interruption_; }

 private:
  std::optional<Summary> run(size_t side, const std::string& label, const Path& place);

  SignalQueue signals_{SIGINT, SIGTERM, SIGHUP, SIGQUIT};
  Plan plan_;
  std::array<std::string, 2> commands_;
  RunOptions run_options_;
  std::function<void(const std::string&)> progress_;
  NewFolder folder_;
  std::array<int, 2> counts_{};
  std::array<std::optional<Summary>, 2> failed_warmups_;
  std::optional<int> interruption_;
};

}  // namespace wattmark
