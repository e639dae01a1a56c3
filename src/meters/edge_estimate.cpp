#include "meters/edge_estimate.hpp"

#include <algorithm>
#include <cmath>

namespace wattmark {
namespace {

class EdgeEstimator {
 public:
  EdgeEstimator(const CounterSteps& steps, Seconds time, const SidePower& before,
                const SidePower& after, const Seconds* in_step_with)
      : steps_(steps), time_(time), before_(before), after_(after), in_step_with_(in_step_with) {}

  std::optional<EdgeEstimate> estimate() {
    size_t next = steps_.count_before(time_);
    while (next < steps_.size() &&
           (steps_.roughly(next).latest <= time_ || likely(next) <= time_)) {
      ++next;
    }
    if (steps_.size() < 2 || (next == 0 && steps_.roughly(0).earliest > time_ + kCounterStep) ||
        (next == steps_.size() && steps_.roughly(next - 1).latest < time_)) {
      return std::nullopt;
    }
    // If the edge came before the first step, or after the last, the nearest two must serve.
    next = std::clamp<size_t>(next, 1, steps_.size() - 1);
    const size_t previous = next - 1;

    const Rate rate_before = rate_from(previous, -1, before_);
    const Rate rate_after = rate_from(next, 1, after_);
    // A burst can be shorter than a step, and is then higher than the step's mean.
    const Watts burst =
        std::max({rate_before.power, rate_after.power, rate_between(previous, next)}) * 1.25;
    for (SidePower* side : {&before_, &after_}) {
      if (!side->outside) side->most = std::max(side->most, burst);
    }

    Answer forward = answer_of(previous, rate_before);
    Answer backward = answer_of(next, rate_after);
    if (before_.outside) forward.likely = from_outside(previous, *before_.outside, backward);
    if (after_.outside) backward.likely = from_outside(next, *after_.outside, forward);

    const double forward_doubt = std::pow(forward.width().value, 2) + 1e-12;
    const double backward_doubt = std::pow(backward.width().value, 2) + 1e-12;
    const double forward_share = backward_doubt / (forward_doubt + backward_doubt);
    Joules value = backward.likely + (forward.likely - backward.likely) * forward_share;

    Joules least = std::max(forward.least, backward.least);
    Joules most = std::min(forward.most, backward.most);
    // Either of those two steps may really be on the edge's other side.
    for (const size_t further : {previous - 1, next + 1}) {
      if (further >= steps_.size() ||
          std::abs((likely(further) - time_).value) > kCounterStep.value * 2.5) {
        continue;
      }
      const Answer answer = answer_of(further, {});
      least = std::max(least, answer.least);
      most = std::min(most, answer.most);
    }
    // The two cross if the counter is short of even the least power, as when reads lower it.
    if (least <= most) value = std::clamp(value, least, most);
    return EdgeEstimate{
        value, Joules(std::max(std::abs((value - least).value), std::abs((most - value).value))),
        likely(forward_share > 0.5 ? previous : next), likely(next) - likely(previous),
        after_.most};
  }

 private:
  struct Rate {
    Watts power;
    bool is_of_own_phase = false;
  };
  struct Answer {
    Joules least;
    Joules most;
    Joules likely;
    bool has_own_rate = false;
    Joules width() const { return most - least; }
  };

  Seconds likely(size_t step) const { return steps_.likely(step, in_step_with_); }
  Watts rate_between(size_t one, size_t other) const {
    const Seconds time = likely(other) - likely(one);
    return time != Seconds(0) ? (steps_.value(other) - steps_.value(one)) / time : Watts(0);
  }
  Joules carried(size_t step, Watts power) const {
    return steps_.value(step) + power * (time_ - likely(step));
  }

  /// The counter's rate on one side, from that step outwards and if possible within the phase.
  Rate rate_from(size_t step, int direction, const SidePower& side) const {
    constexpr Seconds kLongEnough{0.25};
    const Seconds from = likely(step);
    std::optional<size_t> furthest;
    for (size_t other = step + direction; other < steps_.size(); other += direction) {
      const Seconds at = likely(other);
      if ((at - side.until) * direction > Seconds(0)) break;
      furthest = other;
      if ((at - from) * direction >= kLongEnough) break;
    }
    if (furthest) return {rate_between(step, *furthest), true};

    // Failing that, of the stretches on the step's two sides, the one that is most in the phase.
    const size_t inner = step - direction;
    const size_t outer = step + direction;
    const bool is_outer_better =
        outer < steps_.size() &&
        (side.until - from) / (likely(outer) - from) > (time_ - from) / (likely(inner) - from);
    return {rate_between(step, is_outer_better ? outer : inner)};
  }

  Answer answer_of(size_t step, Rate rate) const {
    const TimeRange when = steps_.surely(step);
    const Seconds shortest = time_ - when.latest;
    const Seconds longest = time_ - when.earliest;
    const Joules value = steps_.value(step);
    const SidePower& side = when.middle() <= time_ ? before_ : after_;
    return {value + (shortest > Seconds(0) ? before_.least : after_.most) * shortest,
            value + (longest > Seconds(0) ? before_.most : after_.least) * longest,
            carried(step, std::clamp(rate.power, side.least, side.most)), rate.is_of_own_phase};
  }

  /// The power outside is between the two figures for it, and the side inside says where.
  Joules from_outside(size_t step, SidePower::Outside power, const Answer& inside) const {
    const Joules at_rest = carried(step, power.resting);
    const Joules as_read = carried(step, power.read);
    if (!inside.has_own_rate) return at_rest;
    return std::clamp(inside.likely, std::min(at_rest, as_read), std::max(at_rest, as_read));
  }

  const CounterSteps& steps_;
  Seconds time_;
  SidePower before_;
  SidePower after_;
  const Seconds* in_step_with_;
};

}  // namespace

std::optional<EdgeEstimate> estimate_edge(const CounterSteps& steps, Seconds time,
                                          const SidePower& before, const SidePower& after,
                                          const Seconds* in_step_with) {
  return EdgeEstimator(steps, time, before, after, in_step_with).estimate();
}

}  // namespace wattmark
