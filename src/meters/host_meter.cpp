#include "meters/host_meter.hpp"

#include <utility>

namespace wattmark {

void HostMeter::add(const Reading& reading) {
  add_times(reading);
  reading.for_each([&](Channel channel, double value) {
    Gauge& gauge = gauges_[channel];
    timeline_->split(std::exchange(gauge.read, reading.time), reading.time,
                     [&](size_t cell, Seconds, Seconds) { gauge.highest[cell] += {value}; });
  });
}

void HostMeter::add_times(const Reading& reading) {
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

Binned HostMeter::binned_workload_time(const Scope& scope) const {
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

std::optional<Figure> HostMeter::highest(Channel gauge, const Scope& scope) const {
  if (!gauges_.contains(gauge)) return std::nullopt;
  const std::optional<double> highest = gauges_.at(gauge).highest.over(scope).value;
  return highest ? std::optional(Figure{*highest}) : std::nullopt;
}

std::optional<Figure> HostMeter::workload_time(const Scope& scope) const {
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
