// Finds the moment at which a GPU's energy counter next steps.
//
// The counter moves about every 100 ms, so a reading at a trial's start or end is up to that old:
// 1% of a 10 s job. Knowing when it stepped lets the summary take that error out.
#pragma once

#include <optional>

#include "model/event.hpp"

namespace wattmark {

class StepSearch {
 public:
  static constexpr Seconds kPollPeriod{0.005};

  enum class Progress { searching, found, counter_is_still };

  /// At a start it waits for two steps, to learn their period. At an end, for one.
  StepSearch(int gpu, bool at_start, Seconds time, Joules counter, Watts power);

  Progress add(Seconds time, std::optional<Joules> counter);

  bool is_at_start() const { return step_.at_start; }
  /// For an end: the card's power now that the workload has gone.
  void set_outside_power(Watts power) { step_.outside = power; }
  /// Requires that the step was found.
  Event event() const { return {began_, step_}; }

 private:
  CounterStepped step_;
  Seconds began_;
  Seconds polled_;
  bool has_stepped_ = false;
};

}  // namespace wattmark
