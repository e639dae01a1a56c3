#include "meters/share_meter.hpp"

#include <utility>

namespace wattmark {

ShareMeter::Sums& ShareMeter::Sums::operator+=(const Sums& other) {
  whole += other.whole;
  parts.own += other.parts.own;
  parts.others += other.parts.others;
  parts.idle += other.parts.idle;
  parts.idle_by_use += other.parts.idle_by_use;
  return *this;
}

void ShareMeter::add_power(const Device& device, const Reading& reading) {
  const auto [read, is_first] = power_read_.try_emplace(device.id, reading.time);
  const std::optional<Watts> power = reading.power();
  if (is_first || !power) return;
  const Seconds from = std::exchange(read->second, reading.time);
  // Another sampler's reading may come just after the stretch that it belongs to was divided.
  Seconds divided = from;
  if (last_stretch_) {
    divided = std::clamp(last_stretch_->period.end, from, std::max(from, reading.time));
    const CpuShares& shares = last_stretch_->shares;
    timeline_->split(std::max(from, last_stretch_->period.begin), divided,
                     [&](size_t cell, Seconds begin, Seconds end) {
                       charge(cell, *power * (end - begin), shares);
                     });
  }
  timeline_->split(divided, reading.time, [&](size_t cell, Seconds begin, Seconds end) {
    undivided_[cell] += *power * (end - begin);
  });
}

void ShareMeter::add_host(const Reading& reading) {
  if (!reading.has(Channel::host_busy) || cpus_ <= 0) return;
  const BusyReading now{reading.time, Seconds(reading[Channel::host_busy])};
  const BusyReading before = latest_.value_or(now);
  const std::vector<Trial>& trials = timeline_->trials();
  for (; next_trial_ < trials.size() && trials[next_trial_].begin < now.time; ++next_trial_) {
    const Trial& trial = trials[next_trial_];
    if (now.time < trial.end) {
      // The stretch goes on until there is a reading of the job's time too.
      const std::optional<Seconds> own = reading.get<Seconds>(Channel::workload_cpu);
      if (!own && latest_) return;
      divide(trial, own.value_or(Seconds(0)), before, now);
      break;
    }
    if (trial.ending && trial.ending->cpu_time) divide(trial, *trial.ending->cpu_time, before, now);
    own_so_far_ = Seconds(0);
  }
  latest_ = now;
}

void ShareMeter::divide(const Trial& trial, Seconds own_so_far, BusyReading before,
                        BusyReading now) {
  const Period period{std::max(before.time, trial.begin), std::min(now.time, trial.end)};
  if (period.length() <= Seconds(0)) return;
  // Time that is reported late, and does not fit in this stretch, goes to the next.
  const Seconds capacity = period.length() * cpus_;
  const Seconds own = std::clamp(own_so_far - own_so_far_, Seconds(0), capacity);
  own_so_far_ += own;

  CpuShares shares{.own = own / capacity};
  // The machine's time is counted in ticks, so it can seem to be less than the job's.
  const double busy =
      std::clamp((now.busy - before.busy) / ((now.time - before.time) * cpus_), shares.own, 1.0);
  shares.others = busy - shares.own;
  shares.idle = 1 - busy;
  if (busy > 0) shares.idle_by_use = shares.idle * shares.own / busy;
  last_stretch_ = {period, shares};

  // A counter gives no power over a very short time, so the time itself stands in.
  timeline_->split(period.begin, period.end, [&](size_t cell, Seconds begin, Seconds end) {
    charge(cell, Watts(1e-6) * (end - begin), shares);
    if (const auto waiting = undivided_.extract(cell)) charge(cell, waiting.mapped(), shares);
  });
}

void ShareMeter::charge(size_t cell, Joules energy, const CpuShares& shares) {
  const double joules = energy.value;
  sums_[cell] += {joules,
                  {shares.own * joules, shares.others * joules, shares.idle * joules,
                   shares.idle_by_use * joules}};
}

std::optional<CpuShares> ShareMeter::shares(const Scope& scope) const {
  const Sums sums = sums_.over(scope);
  if (!(sums.whole > 0)) return std::nullopt;
  return CpuShares{sums.parts.own / sums.whole, sums.parts.others / sums.whole,
                   sums.parts.idle / sums.whole, sums.parts.idle_by_use / sums.whole};
}

}  // namespace wattmark
