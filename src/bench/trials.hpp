// Reads each trial of a benchmark, and decides whether another is needed.
#pragma once

#include <array>
#include <functional>
#include <map>

#include "bench/invocation.hpp"
#include "formats/pattern.hpp"
#include "run/trial_hooks.hpp"

namespace wattmark {

/// Receives each line of progress.
using ProgressCallback = std::function<void(const std::string&)>;

/// Whether trials that gave these values of each headline metric, in these times, are enough.
bool are_enough(const TrialRule& rule, const std::map<std::string, std::vector<double>>& headlines,
                const std::vector<double>& seconds);

class BenchmarkTrials : public TrialHooks {
 public:
  /// With `fixed_count`, exactly that many are run.
  BenchmarkTrials(Invocation& invocation, std::optional<int> fixed_count,
                  ProgressCallback progress);

  void before_trial(const Path& files, Command& command) override;
  std::vector<SeenMark> observe(size_t stream, std::string_view bytes) override;
  void note_gap() override { has_gap_ = true; }
  Judgement after_trial(const FinishedTrial& trial) override;
  bool judges_by_output() const override { return true; }

 private:
  ToolResult read(const FinishedTrial& trial);
  void find_phases(std::string_view line, std::vector<SeenMark>& marks) const;
  std::optional<Reported> score_of(const ToolResult& result, const FinishedTrial& trial) const;
  void count(const ToolResult& result, const FinishedTrial& trial);

  Invocation& invocation_;
  const Manifest& manifest_;
  std::optional<int> fixed_count_;
  ProgressCallback progress_;
  std::vector<Pattern> phase_patterns_;
  std::array<std::string, 2> partial_lines_;
  std::map<std::string, std::vector<double>> headlines_;
  std::vector<double> seconds_;
  std::array<std::string, 2> output_;  ///< Of this trial, or its end if it is huge.
  bool has_gap_ = false;
  int retries_ = 0;
};

}  // namespace wattmark
