// How the caller of `measure` reads each trial, and decides whether there is to be another.
#pragma once

#include <string>
#include <vector>

#include "formats/metric_scanner.hpp"
#include "model/event.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace wattmark {

struct FinishedTrial {
  TrialEnded ending;
  Seconds duration;
  bool is_warmup = false;
  Path files;
  std::string launch_error;  ///< Why the command could not be started.
};

struct Judgement {
  Status status = Status::ok;  ///< `skipped` for a trial that did not get going and does not count.
  std::vector<decltype(Event::what)> facts;
  bool wants_another = false;
};

/// A phase that the output says has begun.
struct SeenMark {
  std::string name;
  Seconds ago;
};

class TrialHooks {
 public:
  virtual ~TrialHooks() = default;
  virtual void before_trial(const Path& /*files*/, Command& /*command*/) {}
  virtual bool wants_output() const { return true; }
  /// The clock waits for this, so it must be quick.
  virtual std::vector<SeenMark> observe(size_t stream, std::string_view bytes) = 0;
  /// Some output went by unseen.
  virtual void note_gap() = 0;
  virtual Judgement after_trial(const FinishedTrial& trial) = 0;
  /// If so, the end of a trial cannot be recorded until all of its output has been read.
  virtual bool judges_by_output() const { return false; }
};

/// The default: the plan's number of trials, each judged by its exit status.
class CommandTrials : public TrialHooks {
 public:
  explicit CommandTrials(const Plan& plan, MetricScanner::TakeValue take = {})
      : scanner_(plan.metrics, std::move(take)),
        has_metrics_(!plan.metrics.empty()),
        trials_left_(plan.warmup + plan.repeat) {}

  bool wants_output() const override { return has_metrics_; }
  std::vector<SeenMark> observe(size_t stream, std::string_view bytes) override {
    scanner_.scan(stream, bytes);
    return {};
  }
  void note_gap() override { scanner_.note_gap(); }

  Judgement after_trial(const FinishedTrial& trial) override {
    const std::vector<Reported> metrics = scanner_.finish();
    const bool can_go_on = trial.ending.status <= Status::failed && trial.launch_error.empty();
    Judgement judgement{
        trial.ending.status, {metrics.begin(), metrics.end()}, --trials_left_ > 0 && can_go_on};
    append(judgement.facts, scanner_.warnings());
    return judgement;
  }

 private:
  MetricScanner scanner_;
  bool has_metrics_;
  int trials_left_;
};

}  // namespace wattmark
