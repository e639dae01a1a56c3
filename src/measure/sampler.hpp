// The supervisor's hold on one sampler process.
//
// A driver call can hang for ever or crash, and a thread cannot be cancelled. So sensors are read
// in child processes, every wait for one has a deadline, and one that fails is replaced.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "measure/sampler_loop.hpp"
#include "os/process.hpp"

namespace wattmark {

class Sampler {
 public:
  using Report = std::function<void(Notice)>;

  /// `kind` is "GPU" or "CPU".
  Sampler(std::string kind, MakeProbe make_probe, RunClock clock, Report report);
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler();

  /// Asks for a reading now. Never blocks.
  void request(Occasion occasion, bool wants_answer = true);

  /// Waits for the answer to the last request, unless an earlier one is overdue already.
  void await(Seconds patience);

  /// Replaces a sampler that has been stuck for long. Call every few seconds.
  void check();

  /// Returns false if this was not one of its processes.
  bool collect(const Exit& exit);

  /// Ends the process, in two steps so that several can end at once.
  void ask_to_stop();
  void stop();

  SamplerState& state() { return *state_; }
  bool is_sampling() const { return pid_ > 0 && !has_no_work_; }
  /// Why it would not start.
  const std::optional<std::string>& refusal() const { return refusal_; }
  /// Its present process, and any that were killed and have yet to die.
  std::vector<int> pids() const;
  /// Of its processes that have ended.
  Seconds cpu_time() const { return cpu_time_; }

 private:
  void start();
  void read_replies();
  void replace();

  std::string kind_;
  MakeProbe make_probe_;
  RunClock clock_;
  Report report_;
  SamplerState* state_;
  int pid_ = -1;
  std::vector<int> killed_;
  Descriptor socket_;
  int starts_ = 0;
  unsigned asked_ = 0;
  bool is_awaited_ = false;
  bool is_overdue_ = false;
  bool is_ready_ = false;
  bool has_no_work_ = false;
  std::optional<std::string> refusal_;
  Seconds cpu_time_;
};

}  // namespace wattmark
