#include "analysis/cpu_meter.hpp"

#include <cmath>

namespace wattmark {
namespace {

/// Several times what any CPU package draws.
constexpr Watts kMostForWrap{2000};
/// A rise needs no interpreting, so only a plainly corrupt one is refused.
constexpr Watts kMostForRise{10000};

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

CpuMeter::Sums& CpuMeter::Sums::operator+=(const Sums& other) {
  energy += other.energy;
  time += other.time;
  return *this;
}

CpuMeter::CpuMeter(const Timeline& timeline, Cadence cadence, const Bins* bins)
    : timeline_(&timeline), bins_(bins), cadence_(cadence) {
  cadence_.period = std::min(cadence_.period, kLongestCpuPeriod);
}

void CpuMeter::set_zones(const std::vector<Zone>& zones) {
  if (!counters_.empty()) return;
  for (const Zone& zone : zones) {
    Counter counter{.zone = zone};
    const size_t die = zone.name.find("-die-");
    for (size_t i = 0; die != std::string::npos && i < counters_.size() && !counter.sibling; ++i) {
      const Zone& other = counters_[i].zone;
      if (other.kind == zone.kind && other.name.starts_with(zone.name.substr(0, die + 1))) {
        counter.sibling = i;
      }
    }
    counters_.push_back(std::move(counter));
  }
}

void CpuMeter::add(const Reading& reading) {
  if (reading.device == Reading::kHost) {
    add_times(reading);
    if (!reading.has(Channel::temperature)) return;
    timeline_->split(std::exchange(temperature_read_, reading.time), reading.time,
                     [&](size_t cell, Seconds, Seconds) {
                       temperature_[cell] += {reading[Channel::temperature]};
                     });
  } else if (static_cast<size_t>(reading.device) < counters_.size() && reading.energy()) {
    add_energy(counters_[reading.device], {reading.time, Joules(reading[Channel::energy])});
  }
}

std::optional<Watts> ZonePowers::add(const Reading& reading, const Zone& zone,
                                     const Cadence& cadence) {
  const CounterReading now{reading.time, Joules(reading[Channel::energy])};
  CounterReading& before = latest_.try_emplace(reading.device, now).first->second;
  const Seconds step = now.time - before.time;
  stretch.reset();
  if (step < Seconds(0.02)) return std::nullopt;
  stretch = Period{before.time, now.time};
  const std::optional<Joules> rise = energy_between(std::exchange(before, now), now, zone.range);
  return rise && !cadence.is_gap(step) ? std::optional(*rise / step) : std::nullopt;
}

void CpuMeter::add_energy(Counter& counter, CounterReading reading) {
  const std::optional<CounterReading> before = std::exchange(counter.latest, reading);
  const bool moved = !before || before->value != reading.value;
  if (counter.sibling) {
    const Counter& sibling = counters_[*counter.sibling];
    if (sibling.latest && sibling.latest->time == reading.time &&
        (moved || sibling.changed == reading.time)) {
      // The counter may tick, once a millisecond, between the two reads.
      const bool alike = std::abs((sibling.latest->value - reading.value).value) < 0.5;
      ++(alike ? counter.like_sibling : counter.unlike_sibling);
    }
  }
  const Seconds changed = moved ? std::exchange(counter.changed, reading.time) : counter.changed;
  if (!before || reading.time <= before->time) return;

  const Seconds step = reading.time - before->time;
  if (cadence_.is_gap(step)) {
    const bool may_have_lapped = counter.zone.range && Watts(500) * step > *counter.zone.range;
    const Trial* trial = timeline_->trial_holding(before->time, reading.time, Seconds(0.25));
    if (may_have_lapped || trial == nullptr) return;
  }
  const std::optional<Joules> rise =
      energy_between({changed, before->value}, reading, counter.zone.range);
  if (!rise) return;
  timeline_->split(before->time, reading.time, [&](size_t cell, Seconds begin, Seconds end) {
    const Joules part = *rise * ((end - begin) / step);
    counter.sums[cell] += {part, end - begin};
    if (bins_ != nullptr) counter.profile.add(*bins_, cell, begin, end, part.value);
  });
}

void CpuMeter::add_times(const Reading& reading) {
  const auto spread = [&](Cells<Seconds>& cells, Seconds since, Seconds amount) {
    timeline_->split(since, reading.time, [&](size_t cell, Seconds begin, Seconds end) {
      const Seconds part = amount * ((end - begin) / (reading.time - since));
      cells[cell] += part;
      if (&cells == &workload_ && bins_ != nullptr)
        workload_profile_.add(*bins_, cell, begin, end, part.value);
    });
  };
  if (reading.has(Channel::host_busy)) {
    if (latest_host_) {
      const Seconds busy(reading[Channel::host_busy] - (*latest_host_)[Channel::host_busy]);
      spread(host_, latest_host_->time, busy);
    }
    latest_host_ = reading;
  }
  const Trial* trial = timeline_->trial_holding(reading.time, reading.time, Seconds(0));
  if (trial == nullptr || !reading.has(Channel::workload_cpu)) return;
  if (workload_read_ < trial->begin) {
    workload_read_ = trial->begin;
    workload_time_ = Seconds(0);
  }
  // A process that ends and is not yet waited for takes its time out of the sum for a while.
  const Seconds so_far = std::max(workload_time_, Seconds(reading[Channel::workload_cpu]));
  spread(workload_, std::exchange(workload_read_, reading.time), so_far - workload_time_);
  workload_time_ = so_far;
  last_read_by_trial_[trial->begin.value] = reading.time;
}

std::optional<Figure> CpuMeter::energy(Zone::Kind kind, const Scope& scope) const {
  Figure figure{.source = Source::counter};
  for (const Counter& counter : counters_) {
    if (counter.zone.kind != kind || counter.is_twin()) continue;
    const Sums sums = counter.sums.over(scope);
    figure.value += sums.energy.value;
    figure.partial =
        figure.partial || cadence_.falls_short(scope, sums.time) || sums.energy == Joules(0);
  }
  return figure.value > 0 ? std::optional(figure) : std::nullopt;
}

Binned CpuMeter::binned_energy(const Scope& scope) const {
  Binned amounts;
  for (const Counter& counter : counters_) {
    if (counter.zone.kind != Zone::Kind::platform && !counter.is_twin())
      counter.profile.add_to(amounts, scope);
  }
  return amounts;
}

Binned CpuMeter::binned_workload_time(const Scope& scope) const {
  Binned amounts;
  workload_profile_.add_to(amounts, scope);
  const Trial& trial = *scope.trial;
  const std::optional<Figure> whole = workload_time(scope);
  if (!whole || bins_ == nullptr || !trial.ending) return amounts;
  // What the readings missed was used after the last of them.
  const auto read = last_read_by_trial_.find(trial.begin.value);
  Profile rest;
  rest.add(*bins_, trial.last_cell, read != last_read_by_trial_.end() ? read->second : trial.begin,
           trial.end, std::max(whole->value - sum_of(amounts), 0.0));
  rest.add_to(amounts, scope);
  return amounts;
}

std::optional<Figure> CpuMeter::highest_temperature(const Scope& scope) const {
  const std::optional<double> highest = temperature_.over(scope).value;
  return highest ? std::optional(Figure{*highest}) : std::nullopt;
}

bool CpuMeter::has_gap(const Scope& scope) const {
  return std::any_of(counters_.begin(), counters_.end(), [&](const Counter& counter) {
    return cadence_.falls_short(scope, counter.sums.over(scope).time);
  });
}

std::optional<Figure> CpuMeter::workload_time(const Scope& scope) const {
  const Trial& trial = *scope.trial;
  const Seconds sampled = workload_.over(scope);
  if (!trial.ending) {
    return workload_read_ > trial.begin ? std::optional(Figure{sampled.value}) : std::nullopt;
  }
  if (!trial.ending->cpu_time) return std::nullopt;
  const Seconds total = *trial.ending->cpu_time;
  if (scope.is_whole_trial) return Figure{total.value};
  if (scope.cells[0] != trial.last_cell) return Figure{sampled.value};
  // The workload is gone by the last reading, so its last phase gets what the others leave.
  Scope others;
  for (const auto& [phase, cell] : trial.cells) {
    if (cell != trial.last_cell) others.cells.push_back(cell);
  }
  return Figure{std::max(total - workload_.over(others), Seconds(0)).value};
}

}  // namespace wattmark
