// What a counter that never lagged would have read at a trial's start, a mark or the end.
//
// Each nearby step gives an answer: its value, and the energy between it and the edge. That energy
// is known best outside a trial, where the card's power is steady and was read. The answers are
// averaged, and the range that they all allow gives the uncertainty.
#pragma once

#include <optional>

#include "meters/counter_steps.hpp"

namespace wattmark {

/// What is known of the card's power on one side of an edge.
struct SidePower {
  Watts least;
  Watts most;
  Seconds until;  ///< The next edge on that side.
  /// Outside a trial: the reading nearest to the edge, and the lowest that the card has given. A
  /// reading that lags still shows the job after it has ended.
  struct Outside {
    Watts read;
    Watts resting;
  };
  std::optional<Outside> outside;
};

struct EdgeEstimate {
  Joules value;
  Joules uncertainty;
  Seconds step_time;  ///< Of the step that had the most weight in the estimate.
  Seconds unread;     ///< Between the steps on its two sides.
  Watts most_power;   ///< That the card is taken to have drawn after the edge.
};

/// Nothing unless there are steps on both sides. `in_step_with` is an earlier edge's `step_time`.
std::optional<EdgeEstimate> estimate_edge(const CounterSteps& steps, Seconds time,
                                          const SidePower& before, const SidePower& after,
                                          const Seconds* in_step_with);

}  // namespace wattmark
