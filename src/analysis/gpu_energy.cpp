#include "analysis/gpu_energy.hpp"

#include <cmath>

namespace wattmark {
namespace {

constexpr Seconds kCounterStep{0.1};
/// How far from a trial's start or end its boundary reading may be.
constexpr Seconds kBoundarySlack{0.25};

}  // namespace

bool is_believable(Joules rise, Seconds over, const GpuFacts& gpu) {
  // Cards overshoot their limit in bursts, and a lowered limit may be raised during the run.
  const Watts limit =
      std::max(gpu.power_limit.value_or(Watts(2000)), gpu.default_power_limit.value_or(Watts(0)));
  return rise >= Joules(0) && rise <= limit * 2 * (over + kLongestCounterPause);
}

GpuEnergyMeter::Amount& GpuEnergyMeter::Amount::operator+=(const Amount& other) {
  energy += other.energy;
  time += other.time;
  return *this;
}

GpuEnergyMeter::Sums& GpuEnergyMeter::Sums::operator+=(const Sums& other) {
  counted += other.counted;
  integrated += other.integrated;
  overlap += other.overlap;
  return *this;
}

void GpuEnergyMeter::add(const Reading& reading) {
  add_power(reading);
  if (const auto energy = reading.energy()) add_counter(reading.time, *energy);
}

void GpuEnergyMeter::add(Seconds time, const CounterStepped& step) {
  (step.at_start ? start_steps_ : end_steps_).push_back({time, step});
}

void GpuEnergyMeter::add_power(const Reading& reading) {
  const std::optional<Watts> power = reading.power();
  if (!power) return;
  lowest_ = std::min(lowest_, *power);
  highest_ = std::max({highest_, *power, reading.get<Watts>(Channel::power_peak).value_or(*power)});
  const std::optional<At<Watts>> before = std::exchange(power_, At<Watts>{reading.time, *power});
  if (!before) return;
  const Seconds step = reading.time - before->time;
  if (step <= Seconds(0) || cadence_.is_gap(step)) return;

  const double share_read = std::clamp(
      1 - reading.get<Seconds>(Channel::power_unread).value_or(Seconds(0)) / step, 0.0, 1.0);
  const std::optional<Watts> polled = reading.get<Watts>(Channel::power_mean);
  const auto power_at = [&](Seconds time) {
    return polled.value_or(before->value +
                           (*power - before->value) * ((time - before->time) / step));
  };
  timeline_->split(before->time, reading.time, [&](size_t cell, Seconds begin, Seconds end) {
    const Seconds time = (end - begin) * share_read;
    const Amount amount{power_at((begin + end) / 2) * time, time};
    sums_[cell].integrated += amount;
    if (bins_ != nullptr) {
      (counter_ ? profile_since_counter_ : profile_)
          .add(*bins_, cell, begin, end, amount.energy.value,
               (power_at(end) - power_at(begin)).value * share_read);
    }
    if (!counter_) return;
    auto& pending = integrated_since_counter_;
    if (pending.empty() || pending.back().first != cell) pending.emplace_back(cell, Amount{});
    pending.back().second += amount;
  });
  // Readings that marks happen to put close together would be a biased sample of the counter.
  const bool is_close = step <= kCounterStep * 1.5;
  is_polling_ = polled || (is_close && (is_polling_ || cadence_.period <= kCounterStep * 1.5));
  if (is_polling_ && share_read == 1) {
    fine_since_counter_ += {power_at(before->time + step / 2) * step, step};
  }
}

bool GpuEnergyMeter::counter_can_span(At<Joules> from, At<Joules> to) {
  const Seconds step = to.time - from.time;
  if (to.value < from.value) {
    troubles_.fell = true;
    return false;
  }
  if (!is_believable(to.value - from.value, step, gpu_)) {
    troubles_.leapt = true;
    return false;
  }
  if (step <= Seconds(0) || counter_seen_ - from.time > kLongestCounterPause) return false;
  // The counter runs on through a gap, but cannot say how much of it fell inside a trial.
  return !cadence_.is_gap(step) ||
         timeline_->trial_holding(from.time, to.time, kBoundarySlack) != nullptr;
}

void GpuEnergyMeter::add_counter(Seconds time, Joules value) {
  if (counter_ && value == counter_->value) {
    counter_seen_ = time;
    if (time - counter_->time > kLongestCounterPause) troubles_.stood_still = true;
    return;
  }
  if (counter_ && counter_can_span(*counter_, {time, value})) {
    const Joules rise = value - counter_->value;
    const Seconds step = time - counter_->time;
    // The rise goes after the last reading of the old value. Spreading it further back would
    // favour short phases, which get a whole step whenever one falls inside them.
    const Seconds from = counter_seen_ < time ? counter_seen_ : counter_->time;
    timeline_->split(counter_->time, time, [&](size_t cell, Seconds begin, Seconds end) {
      const Seconds after = std::max(end - std::max(begin, from), Seconds(0));
      const Joules part = rise * (after / (time - from));
      sums_[cell].counted += {part, end - begin};
      if (bins_ != nullptr) profile_.add(*bins_, cell, end - after, end, part.value);
    });
    profile_since_counter_.clear();
    for (const auto& [cell, amount] : integrated_since_counter_) sums_[cell].overlap += amount;
    if (fine_since_counter_.time > step * 0.99) {
      fine_.counter += rise;
      fine_.integral += fine_since_counter_.energy;
      fine_time_ += step;
    }
  }
  counter_ = {time, value};
  counter_seen_ = time;
  integrated_since_counter_.clear();
  profile_.take(profile_since_counter_);
  fine_since_counter_ = {};
}

std::optional<Joules> GpuEnergyMeter::between_steps(const Trial& trial) const {
  const auto nearest = [](const std::vector<At<CounterStepped>>& steps, Seconds boundary) {
    const CounterStepped* best = nullptr;
    Seconds distance = kBoundarySlack;
    auto step = std::partition_point(steps.begin(), steps.end(), [&](const auto& each) {
      return each.time < boundary - kBoundarySlack;
    });
    for (; step != steps.end() && step->time < boundary + distance; ++step) {
      distance = Seconds(std::abs((step->time - boundary).value));
      best = &step->value;
    }
    return best;
  };
  const CounterStepped* first = nearest(start_steps_, trial.begin);
  const CounterStepped* last = nearest(end_steps_, trial.end);
  if (first == nullptr || last == nullptr) return std::nullopt;
  // Each end is reckoned from the step on its outer side, where the card's power is steady.
  // Where the two methods disagree, the power is put on the counter's scale.
  const std::optional<Comparison> unlike = troubles().disagreement;
  const double scale =
      unlike && unlike->integral > Joules(0) ? unlike->counter / unlike->integral : 1;
  const Seconds step_before = first->stepped_at - first->period;
  const Joules at_begin = first->before + first->outside * scale * (trial.begin - step_before);
  const Joules at_end = last->after - last->outside * scale * (last->stepped_at - trial.end);
  if (at_end <= at_begin) return std::nullopt;
  return at_end - at_begin;
}

GpuEnergyMeter::Sums GpuEnergyMeter::corrected_sums(const Scope& scope) const {
  Scope whole_trial{.trial = scope.trial};
  for (const auto& [phase, cell] : scope.trial->cells) whole_trial.cells.push_back(cell);
  const Sums trial = sums_.over(whole_trial);
  const Seconds length = std::min(scope.trial->end, timeline_->horizon()) - scope.trial->begin;
  Sums sums = sums_.over(scope);
  if (trial.counted.time <= Seconds(0)) return sums;

  // The counter's last value is up to a step old, and the integral stands in for that moment.
  const Seconds uncounted = length - trial.counted.time;
  const bool is_sound = !troubles_.fell && !troubles_.leapt && !troubles_.stood_still;
  if (uncounted > kBoundarySlack || !is_sound) return sums;
  const auto filled = [](const Sums& part) {
    return Amount{part.counted.energy + part.integrated.energy - part.overlap.energy,
                  part.counted.time + part.integrated.time - part.overlap.time};
  };
  sums.counted = filled(sums);
  sums.overlap = sums.integrated;
  if (const std::optional<Joules> exact = between_steps(*scope.trial)) {
    sums.counted = {sums.counted.energy * (*exact / filled(trial).energy), scope.duration};
  }
  return sums;
}

std::optional<Figure> GpuEnergyMeter::figure(const Scope& scope, Amount amount,
                                             Source source) const {
  if (scope.mean_stretch() < kShortestGpuMeasurement) return std::nullopt;
  // Each mark can move a step of the counter from one phase to the next.
  if (!scope.is_whole_trial && scope.stretches > 1 && scope.mean_stretch() < kCounterStep * 20)
    source = Source::estimated;
  if (amount.time < kShortestGpuMeasurement / 2) return std::nullopt;
  return Figure{amount.energy.value, source, cadence_.falls_short(scope, amount.time)};
}

std::optional<Figure> GpuEnergyMeter::energy(const Scope& scope) const {
  const Sums sums = corrected_sums(scope);
  const Amount rest{sums.integrated.energy - sums.overlap.energy,
                    sums.integrated.time - sums.overlap.time};
  Amount all = sums.counted;
  all += rest;
  return figure(scope, all, rest.time > Seconds(1e-3) ? Source::integrated : Source::counter);
}

std::optional<Figure> GpuEnergyMeter::by_counter(const Scope& scope) const {
  return figure(scope, corrected_sums(scope).counted, Source::counter);
}

std::optional<Figure> GpuEnergyMeter::by_integration(const Scope& scope) const {
  return figure(scope, sums_.over(scope).integrated, Source::integrated);
}

std::optional<Figure> GpuEnergyMeter::mean_power(const Scope& scope) const {
  std::optional<Figure> result = energy(scope);
  const Sums sums = corrected_sums(scope);
  if (result) result->value /= (sums.counted.time + sums.integrated.time - sums.overlap.time).value;
  return result;
}

Binned GpuEnergyMeter::binned(const Scope& scope) const {
  Binned amounts;
  profile_.add_to(amounts, scope);
  profile_since_counter_.add_to(amounts, scope);
  return amounts;
}

GpuEnergyMeter::Troubles GpuEnergyMeter::troubles() const {
  Troubles troubles = troubles_;
  if (fine_time_ < Seconds(0.9)) return troubles;
  // Rapid polling comes in spells of about 3 s. At the ends of each, the counter is up to a step
  // old and the power reading may trail the load by half a second. Between polls, the load may
  // switch unseen: that error grows as a random walk, and three deviations of it are allowed.
  const double spells = std::sqrt(std::ceil(fine_time_ / Seconds(3)));
  const Watts swing = highest_ - lowest_;
  const Joules allowed = std::max(fine_.counter, fine_.integral) * 0.1 +
                         (highest_ * kCounterStep + swing * Seconds(0.5)) * spells +
                         swing * Seconds(1.5 * std::sqrt(fine_time_.value * kCounterStep.value));
  if (std::abs((fine_.counter - fine_.integral).value) > allowed.value) {
    troubles.disagreement = fine_;
  }
  return troubles;
}

}  // namespace wattmark
