#include "meters/counter_steps.hpp"

#include <algorithm>
#include <cmath>

#include "meters/power_range.hpp"

namespace wattmark {
namespace {

// A sampler's reads come nowhere near these, which bound the work on a damaged journal.
constexpr size_t kMostNeighbours = 32;
constexpr size_t kMostKept = 256;

}  // namespace

void CounterSteps::add(TimeRange call, Joules value) {
  sharpened_.clear();
  if (steps_.empty()) {
    steps_.push_back({value, call.earliest - kLongestCounterPause, call.latest, call.earliest});
    return;
  }
  Step& last = steps_.back();
  if (value == last.value) {
    last.last_seen = call.earliest;
    if (last.last_seen - last.first_seen > kCounterStep * 1.2)
      longest_period_ = kLongestCounterPause;
    return;
  }
  // Two or three steps within so short a time show a faster counter.
  for (size_t back = 1; back <= std::min<size_t>(steps_.size(), 2); ++back) {
    const Seconds apart =
        (call.latest - steps_[steps_.size() - back].after) / static_cast<double>(back);
    if (longest_period_ <= kCounterStep && apart < kCounterStep * 0.92)
      longest_period_ = std::min(longest_period_, apart);
  }
  steps_.push_back({value, last.last_seen, call.latest, call.earliest});
}

void CounterSteps::forget_before(Seconds time) {
  sharpened_.clear();
  while (steps_.size() > kMostKept || (steps_.size() > 3 && steps_[3].first_seen < time - kReach))
    steps_.pop_front();
}

TimeRange CounterSteps::roughly(size_t step) const {
  const Step& own = steps_[step];
  return {std::min(std::max(own.after, own.last_seen - longest_period_), own.first_seen),
          own.first_seen};
}

size_t CounterSteps::count_before(Seconds time) const {
  return std::ranges::partition_point(steps_,
                                      [&](const Step& step) { return step.first_seen <= time; }) -
         steps_.begin();
}

TimeRange CounterSteps::remembered(size_t step, bool may_drift) const {
  constexpr double kMostDrift = 0.03;
  const auto [entry, is_new] = sharpened_.try_emplace({step, may_drift});
  if (is_new) entry->second = sharpened(step, may_drift ? kMostDrift : 0);
  return entry->second;
}

TimeRange CounterSteps::sharpened(size_t step, double drift) const {
  TimeRange range = roughly(step);
  if (longest_period_ != kCounterStep) return range;
  const auto sharpen_by = [&](size_t other) {
    const TimeRange known = roughly(other);
    const Seconds distance(std::abs((range.middle() - known.middle()).value));
    if (distance > kReach) return false;
    const Seconds slack = distance * drift;
    // The numbers of periods from there to here for which the two ranges meet.
    double fewest = std::ceil((range.earliest - known.latest - slack) / kCounterStep);
    double most = std::floor((range.latest - known.earliest + slack) / kCounterStep);
    const double steps_seen = static_cast<double>(step) - static_cast<double>(other);
    if (other < step) fewest = std::max(fewest, steps_seen);
    if (other > step) most = std::min(most, steps_seen);
    if (fewest <= most) {
      range = {std::max(range.earliest, known.earliest - slack + kCounterStep * fewest),
               std::min(range.latest, known.latest + slack + kCounterStep * most)};
    }
    return true;
  };
  bool goes_back = true;
  bool goes_on = true;
  for (size_t apart = 1; (goes_back || goes_on) && apart <= kMostNeighbours; ++apart) {
    goes_on = goes_on && step + apart < steps_.size() && sharpen_by(step + apart);
    goes_back = goes_back && apart <= step && sharpen_by(step - apart);
  }
  return range;
}

Seconds CounterSteps::likely(size_t step, const Seconds* in_step_with) const {
  const TimeRange range = remembered(step, false);
  if (in_step_with == nullptr || longest_period_ != kCounterStep ||
      range.width() > kCounterStep * 0.6) {
    return range.middle();
  }
  const double periods = std::round((range.middle() - *in_step_with) / kCounterStep);
  return std::max(std::min(*in_step_with + kCounterStep * periods, range.latest), range.earliest);
}

}  // namespace wattmark
