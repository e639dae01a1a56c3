#include "meters/energy_meter.hpp"

#include <cmath>

namespace wattmark {
namespace {

/// How far from a trial's start or end its boundary reading may be.
constexpr Seconds kBoundarySlack{0.25};

/// Several times what any CPU package draws.
constexpr Watts kMostForWrap{2000};
/// A rise needs no interpreting, so only a plainly corrupt one is refused.
constexpr Watts kMostForRise{10000};
/// A counter that could have gone all the way round at this power cannot bridge a gap.
constexpr Watts kBusyPackage{500};

}  // namespace

std::optional<Joules> energy_between(CounterReading before, CounterReading after,
                                     std::optional<Joules> range) {
  const Seconds time = std::max(after.time - before.time, Seconds(1));
  const Joules rise = after.value - before.value;
  if (rise >= Joules(0)) return rise <= kMostForRise * time ? std::optional(rise) : std::nullopt;
  if (!range || *range < before.value) return std::nullopt;
  const Joules wrapped = *range + rise;
  return wrapped <= kMostForWrap * time ? std::optional(wrapped) : std::nullopt;
}

EnergyMeter::Amount& EnergyMeter::Amount::operator+=(const Amount& other) {
  energy += other.energy;
  time += other.time;
  return *this;
}

EnergyMeter::Sums& EnergyMeter::Sums::operator+=(const Sums& other) {
  counted += other.counted;
  integrated += other.integrated;
  overlap += other.overlap;
  return *this;
}

void EnergyMeter::add(const Reading& reading) {
  add_power(reading);
  if (reading.is_single_read() && reading.has(Channel::power))
    edges_.add_power(reading.time, Watts(reading[Channel::power]));
  if (reading.has(Channel::energy)) add_read(reading);
}

void EnergyMeter::add_read(const Reading& reading) {
  Joules value(reading[Channel::energy]);
  if (reading.is_single_read()) read_time_ = Seconds(reading[Channel::read_time]);
  if (!read_time_) return add_counter(reading.time, value);
  if (counter_ && is_dip(value - counter_->value, reading.time - counter_seen_))
    value = counter_->value;
  add_counter(reading.time, value);
  edges_.add_counter({reading.time - *read_time_, reading.time}, value);
  if (edges_.has_edges_to_settle()) edges_.settle_edges(power_so_far());
}

void EnergyMeter::add(Seconds time, const CounterStepped& step) {
  (step.at_start ? start_steps_ : end_steps_).push_back({time, step});
}

void EnergyMeter::add_power(const Reading& reading) {
  const std::optional<Watts> power = reading.power();
  if (!power) return;
  window_ = std::max(window_, reading.get<Seconds>(Channel::power_window));
  lowest_ = std::min(lowest_, *power);
  highest_ = std::max({highest_, *power, reading.get<Watts>(Channel::power_peak).value_or(*power)});
  const std::optional<At<Watts>> before = std::exchange(power_, At<Watts>{reading.time, *power});
  std::vector<TimeRange> counted = std::exchange(counted_since_power_, {});
  // Only a damaged journal has rows out of order.
  for (TimeRange& range : counted)
    range = {std::min(range.earliest, reading.time), std::min(range.latest, reading.time)};
  if (!before) return;
  const Seconds step = reading.time - before->time;
  if (step <= Seconds(0) || cadence_.is_gap(step)) return;
  integral_error_.add(before->time, before->value, reading);

  const double share_read = std::clamp(
      1 - reading.get<Seconds>(Channel::power_unread).value_or(Seconds(0)) / step, 0.0, 1.0);
  const std::optional<Watts> polled = reading.get<Watts>(Channel::power_mean);
  const Watts change = *power - before->value;
  // A mean over the time before a reading is the power of half that time ago.
  const Watts overdue =
      change * (reading.get<Seconds>(Channel::power_window).value_or(Seconds(0)) / 2 / step);
  const auto power_at = [&](Seconds time) {
    return polled.value_or(before->value + change * ((time - before->time) / step)) + overdue;
  };
  const auto amount_of = [&](Seconds begin, Seconds end) {
    const Seconds time = (end - begin) * share_read;
    return Amount{power_at((begin + end) / 2) * time, time};
  };
  // Where the counter was read without the power, it has covered a part of this stretch already.
  for (const TimeRange range : counted) {
    timeline_->split(std::max(range.earliest, before->time), range.latest,
                     [&](size_t cell, Seconds begin, Seconds end) {
                       sums_[cell].integrated += amount_of(begin, end);
                       sums_[cell].overlap += amount_of(begin, end);
                     });
  }
  const auto add_uncounted = [&](Seconds from, Seconds to, bool may_be_counted) {
    timeline_->split(from, to, [&](size_t cell, Seconds begin, Seconds end) {
      const Amount amount = amount_of(begin, end);
      sums_[cell].integrated += amount;
      if (bins_ != nullptr) {
        (may_be_counted ? profile_since_counter_ : profile_)
            .add(*bins_, cell, begin, end, amount.energy.value,
                 (power_at(end) - power_at(begin)).value * share_read);
      }
      if (!may_be_counted) return;
      auto& pending = integrated_since_counter_;
      if (pending.empty() || pending.back().first != cell) pending.emplace_back(cell, Amount{});
      pending.back().second += amount;
    });
  };
  Seconds reached = before->time;
  for (const TimeRange range : counted) {
    add_uncounted(reached, range.earliest, false);
    reached = std::max(reached, range.latest);
  }
  const Seconds open_from =
      counter_ ? std::clamp(counter_->time, reached, reading.time) : reading.time;
  if (open_from > reached) add_uncounted(reached, open_from, false);
  add_uncounted(open_from, reading.time, true);

  // Readings that marks happen to put close together would be a biased sample of the counter.
  const bool is_close = step <= kCounterStep * 1.5;
  is_polling_ = polled || (is_close && (is_polling_ || cadence_.period <= kCounterStep * 1.5));
  if (is_polling_ && share_read == 1) {
    fine_since_counter_ += amount_of(open_from, reading.time);
  }
}

std::optional<Joules> EnergyMeter::rise_between(CounterReading from, CounterReading to) {
  const Seconds step = to.time - from.time;
  std::optional<Joules> rise = to.value - from.value;
  if (!device.stepped_up_to) {
    rise = energy_between({counter_moved_, from.value}, to, device.range);
  } else if (!is_believable(*rise, step, device)) {
    (to.value < from.value ? faults_.fell : faults_.leapt) = true;
    return std::nullopt;
  }
  if (step <= Seconds(0) || counter_seen_ - from.time > kLongestCounterPause) return std::nullopt;
  if (!cadence_.is_gap(step)) return rise;
  // The counter runs on through a gap, but cannot say how much of it fell inside a trial.
  const bool may_have_lapped = device.range && kBusyPackage * step > *device.range;
  const bool is_in_one_trial =
      timeline_->trial_holding(from.time, to.time, kBoundarySlack) != nullptr;
  return is_in_one_trial && !may_have_lapped ? rise : std::nullopt;
}

void EnergyMeter::add_counter(Seconds time, Joules value) {
  const bool has_moved = !counter_ || value != counter_->value;
  if (counter_ && !has_moved && device.stepped_up_to) {
    counter_seen_ = time;
    if (time - counter_->time > kLongestCounterPause) faults_.stood_still = true;
    return;
  }
  if (const auto known = counter_ ? rise_between(*counter_, {time, value}) : std::nullopt) {
    const Joules rise = *known;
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
    if (power_ && power_->time < time) {
      auto& ranges = counted_since_power_;
      if (ranges.empty() || ranges.back().latest != counter_->time)
        ranges.push_back({counter_->time});
      ranges.back().latest = time;
    }
    for (const auto& [cell, amount] : integrated_since_counter_) sums_[cell].overlap += amount;
    if (fine_since_counter_.time > step * 0.99) {
      fine_.counter += rise;
      fine_.integral += fine_since_counter_.energy;
      fine_time_ += step;
    }
  }
  counter_ = {time, value};
  if (has_moved) counter_moved_ = time;
  counter_seen_ = time;
  integrated_since_counter_.clear();
  profile_.take(profile_since_counter_);
  fine_since_counter_ = {};
}

/// Where the two methods disagree, this puts the power on the counter's scale.
double EnergyMeter::counter_scale() const {
  const std::optional<Comparison> unlike = counter_faults().disagreement;
  return unlike && unlike->integral > Joules(0) ? unlike->counter / unlike->integral : 1;
}

EdgeEnergy::Power EnergyMeter::power_so_far() const {
  return {power_ ? lowest_ : Watts(0), highest_, counter_scale()};
}

std::optional<EdgeEnergy::Amount> EnergyMeter::between_edges(const Scope& scope) const {
  return is_sound() ? edges_.over(scope, power_so_far()) : std::nullopt;
}

std::optional<Joules> EnergyMeter::between_steps(const Trial& trial) const {
  const auto nearest = [](const std::vector<At<CounterStepped>>& steps, Seconds boundary) {
    const CounterStepped* best = nullptr;
    Seconds distance = kBoundarySlack;
    auto step = std::ranges::partition_point(
        steps, [&](const auto& each) { return each.time < boundary - kBoundarySlack; });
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
  const double scale = counter_scale();
  const Seconds step_before = first->stepped_at - first->period;
  const Joules at_begin = first->before + first->outside * scale * (trial.begin - step_before);
  const Joules at_end = last->after - last->outside * scale * (last->stepped_at - trial.end);
  if (at_end <= at_begin) return std::nullopt;
  return at_end - at_begin;
}

EnergyMeter::Sums EnergyMeter::corrected_sums(const Scope& scope) const {
  Sums sums = sums_.over(scope);
  if (const std::optional<EdgeEnergy::Amount> exact = between_edges(scope))
    return {{exact->energy, scope.duration}, sums.integrated, sums.integrated};
  const Sums trial = sums_.over_all_of(*scope.trial);
  const Seconds length = std::min(scope.trial->end, timeline_->horizon()) - scope.trial->begin;
  if (trial.counted.time <= Seconds(0)) return sums;

  // The counter's last value is up to a step old, and the integral stands in for that moment.
  const Seconds uncounted = length - trial.counted.time;
  if (uncounted > kBoundarySlack || !is_sound()) return sums;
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

Joules EnergyMeter::uncertainty_of(const Scope& scope, const Sums& sums) const {
  if (const std::optional<EdgeEnergy::Amount> exact = between_edges(scope))
    return exact->uncertainty;
  Joules uncertainty;
  if (sums.counted.time > Seconds(0)) {
    // Each edge can be a step out, and so can each place where the integral takes over.
    const double edges = 2.0 * static_cast<double>(scope.stretches) + (is_sound() ? 0 : 2);
    uncertainty +=
        std::max(highest_, sums.counted.energy / sums.counted.time) * kCounterStep * edges;
  }
  if (const Seconds integrated = sums.integrated.time - sums.overlap.time;
      integrated > Seconds(1e-3)) {
    uncertainty += integral_error_.over(scope, lowest_, highest_) *
                   std::sqrt(integrated / sums.integrated.time);
  }
  return uncertainty;
}

std::optional<Figure> EnergyMeter::figure(const Scope& scope, Amount amount, Source source,
                                          Joules uncertainty) const {
  if (!device.stepped_up_to) {
    // A virtual machine's counter stands still.
    if (amount.energy <= Joules(0)) return std::nullopt;
    return Figure{amount.energy.value, source, cadence_.falls_short(scope, amount.time)};
  }
  if (scope.mean_stretch() < kShortestGpuMeasurement) return std::nullopt;
  // Each mark can move a step of the counter from one phase to the next.
  if (!scope.is_whole_trial && scope.stretches > 1 && scope.mean_stretch() < kCounterStep * 20)
    source = Source::estimated;
  if (amount.time < kShortestGpuMeasurement / 2) return std::nullopt;
  return Figure{std::max(amount.energy.value, 0.0), source,
                cadence_.falls_short(scope, amount.time), uncertainty.value};
}

std::optional<Figure> EnergyMeter::energy(const Scope& scope) const {
  const Sums sums = corrected_sums(scope);
  const Amount rest{sums.integrated.energy - sums.overlap.energy,
                    sums.integrated.time - sums.overlap.time};
  Amount all = sums.counted;
  all += rest;
  return figure(scope, all, rest.time > Seconds(1e-3) ? Source::integrated : Source::counter,
                uncertainty_of(scope, sums));
}

std::optional<Figure> EnergyMeter::by_counter(const Scope& scope) const {
  const Amount counted = corrected_sums(scope).counted;
  return figure(scope, counted, Source::counter, uncertainty_of(scope, {.counted = counted}));
}

std::optional<Figure> EnergyMeter::by_integration(const Scope& scope) const {
  return figure(scope, sums_.over(scope).integrated, Source::integrated,
                integral_error_.over(scope, lowest_, highest_));
}

std::optional<Figure> EnergyMeter::mean_power(const Scope& scope) const {
  std::optional<Figure> result = energy(scope);
  const Sums sums = corrected_sums(scope);
  if (!result) return result;
  result->value /= (sums.counted.time + sums.integrated.time - sums.overlap.time).value;
  result->uncertainty.reset();
  return result;
}

Binned EnergyMeter::binned(const Scope& scope) const {
  Binned amounts;
  profile_.add_to(amounts, scope);
  profile_since_counter_.add_to(amounts, scope);
  return amounts;
}

EnergyMeter::CounterFaults EnergyMeter::counter_faults() const {
  CounterFaults faults = faults_;
  if (fine_time_ < Seconds(0.9)) return faults;
  // Rapid polling comes in spells of about 3 s. At the ends of each, the counter is up to a step
  // old and the power reading may trail the load by half a second. Between polls, the load may
  // switch unseen: that error grows as a random walk, and three deviations of it are allowed.
  const double spells = std::sqrt(std::ceil(fine_time_ / Seconds(3)));
  const Watts swing = highest_ - lowest_;
  const Joules allowed = std::max(fine_.counter, fine_.integral) * 0.1 +
                         (highest_ * kCounterStep + swing * Seconds(0.5)) * spells +
                         swing * Seconds(1.5 * std::sqrt(fine_time_.value * kCounterStep.value));
  if (std::abs((fine_.counter - fine_.integral).value) > allowed.value) {
    faults.disagreement = fine_;
  }
  return faults;
}

}  // namespace wattmark
