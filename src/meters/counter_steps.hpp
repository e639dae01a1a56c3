// When a GPU's energy counter stepped, worked out from when it was read.
//
// The counter holds each value for about 100 ms, so a value is the energy up to a moment that no
// read shows. The reads on both sides of a step say roughly when it was, and steps come regularly,
// so each one that is known well sharpens its neighbours.
#pragma once

#include <cstddef>
#include <deque>
#include <map>

#include "model/units.hpp"

namespace wattmark {

/// How often NVIDIA's counters step, unless the reads show otherwise.
inline constexpr Seconds kCounterStep{0.1};

struct TimeRange {
  Seconds earliest;
  Seconds latest;

  Seconds width() const { return latest - earliest; }
  Seconds middle() const { return (earliest + latest) / 2; }
};

class CounterSteps {
 public:
  /// A read that took from `call.earliest` to `call.latest`.
  void add(TimeRange call, Joules value);
  /// Keeps only the steps that a moment from `time` on can need.
  void forget_before(Seconds time);

  size_t size() const { return steps_.size(); }
  Joules value(size_t step) const { return steps_[step].value; }
  /// How many steps were certainly over by then.
  size_t count_before(Seconds time) const;
  /// By its own reads alone.
  TimeRange roughly(size_t step) const;
  /// When it must have been, even if the counter's period is a little off.
  TimeRange surely(size_t step) const { return remembered(step, true); }
  /// When it most likely was. Where the reads allow, that is a whole number of periods from
  /// `in_step_with`: two times that are wrong by the same amount still give the right duration.
  Seconds likely(size_t step, const Seconds* in_step_with = nullptr) const;

  /// How far apart steps can be and still sharpen each other.
  static constexpr Seconds kReach{3};

 private:
  struct Step {
    Joules value;
    Seconds after;       ///< When the last read of the value before it began.
    Seconds first_seen;  ///< When the first read of its value ended.
    Seconds last_seen;   ///< When the last read of its value began.
  };

  TimeRange remembered(size_t step, bool may_drift) const;
  TimeRange sharpened(size_t step, double drift) const;

  std::deque<Step> steps_;
  /// By step and drift. Many marks may come between two reads, and each asks about the same steps.
  mutable std::map<std::pair<size_t, bool>, TimeRange> sharpened_;
  Seconds longest_period_ = kCounterStep;
};

}  // namespace wattmark
