#include "meters/gpu_gauges.hpp"

#include <utility>

namespace wattmark {
namespace {

/// Read only now and then, and taken to hold in between.
constexpr bool is_held(Channel channel) {
  return channel >= Channel::pcie_sent && channel <= Channel::fan_rpm;
}

/// Already a mean over the time since the previous value.
constexpr bool is_trailing(Channel channel) {
  return channel == Channel::power_peak ||
         (channel >= Channel::tensor_activity && channel <= Channel::pcie_received);
}

constexpr bool is_count(Channel channel) {
  return channel == Channel::ecc_corrected || channel == Channel::ecc_uncorrected;
}

}  // namespace

void GpuGauges::Gauge::add(double first, double last, double mean, Seconds over) {
  integral += mean * over.value;
  time += over;
  least = std::min({least, first, last});
  most = std::max({most, first, last});
}

GpuGauges::Gauge& GpuGauges::Gauge::operator+=(const Gauge& other) {
  integral += other.integral;
  time += other.time;
  least = std::min(least, other.least);
  most = std::max(most, other.most);
  rise += other.rise;
  return *this;
}

GpuGauges::Sums& GpuGauges::Sums::operator+=(const Sums& other) {
  for (size_t i = 0; i < kChannelCount; ++i) gauges[i] += other.gauges[i];
  active_clock += other.active_clock;
  covered += other.covered;
  return *this;
}

void GpuGauges::add(const Reading& reading) {
  add_counts(reading);
  if (!latest_ || cadence_.is_gap(reading.time - latest_->time)) {
    latest_ = reading;
    return;
  }
  Reading& before = *latest_;
  const Seconds step = reading.time - before.time;
  timeline_->split(before.time, reading.time, [&](size_t cell, Seconds begin, Seconds end) {
    Sums& sums = sums_[cell];
    const Seconds part = end - begin;
    const double from = (begin - before.time) / step;
    const double to = (end - before.time) / step;
    sums.covered += part;
    reading.for_each([&](Channel channel, double value) {
      if (is_count(channel)) return;
      const double old = before.has(channel) && !is_trailing(channel) ? before[channel] : value;
      // Extremes are values that were really read: the nearest to each end of the part.
      sums.gauges[index_of(channel)].add(from < 0.5 ? old : value, to < 0.5 ? old : value,
                                         old + (value - old) * (from + to) / 2, part);
    });
    before.for_each([&](Channel channel, double value) {
      if (is_held(channel) && !reading.has(channel)) {
        sums.gauges[index_of(channel)].add(value, value, value, part);
      }
    });
    if (reading.has(Channel::clock) && reading.get(Channel::utilization) > 0.0) {
      const double clock = reading[Channel::clock];
      sums.active_clock.add(clock, clock, clock, part);
    }
  });
  before.time = reading.time;
  reading.for_each([&](Channel channel, double value) { before.set(channel, value); });
}

void GpuGauges::add_peak(const Reading& read) {
  if (!latest_ || !read.has(Channel::power_peak)) return;
  const double peak = read[Channel::power_peak];
  const Seconds since = std::max(latest_->time, std::exchange(peak_read_, read.time));
  timeline_->split(since, read.time, [&](size_t cell, Seconds begin, Seconds end) {
    sums_[cell].gauges[index_of(Channel::power_peak)].add(peak, peak, peak, end - begin);
  });
}

void GpuGauges::add_counts(const Reading& reading) {
  bool any = false;
  for (const Channel channel : {Channel::ecc_corrected, Channel::ecc_uncorrected}) {
    if (!reading.has(channel)) continue;
    any = true;
    if (counts_.has(channel)) {
      Gauge* last = nullptr;
      timeline_->split(counts_.time, reading.time, [&](size_t cell, Seconds begin, Seconds end) {
        last = &sums_[cell].gauges[index_of(channel)];
        last->time += end - begin;
      });
      if (last != nullptr) last->rise += std::max(reading[channel] - counts_[channel], 0.0);
    }
    counts_.set(channel, reading[channel]);
  }
  if (any) counts_.time = reading.time;
}

GpuGauges::Sums GpuGauges::over(const Scope& scope) const {
  Sums sums = sums_.over(scope);
  if (scope.is_whole_trial && scope.duration == Seconds(0) && latest_) {
    // A log of one row still tells the state of the card.
    latest_->for_each([&](Channel channel, double value) {
      if (!is_count(channel)) sums.gauges[index_of(channel)].add(value, value, value, Seconds(1));
    });
  }
  return sums;
}

std::optional<Figure> GpuGauges::figure(const Scope& scope, const Sums& sums, Channel channel,
                                        Statistic statistic) const {
  Gauge gauge = sums.gauges[index_of(channel)];
  if (gauge.time <= Seconds(0)) return std::nullopt;
  // Activity begins a moment after the workload, and DCGM's clock is not ours.
  const Seconds grace = is_trailing(channel)
                            ? std::max(cadence_.longest_period() * 3, scope.duration * 0.5)
                            : scope.duration * 0.05;
  const bool partial = has_gap(scope, sums) || cadence_.falls_short(scope, gauge.time + grace);
  const double mean =
      std::clamp(gauge.integral / gauge.time.value, std::min(gauge.least, gauge.most),
                 std::max(gauge.least, gauge.most));
  if (channel == Channel::power) {
    gauge.most = std::max(gauge.most, sums.gauges[index_of(Channel::power_peak)].most);
  }
  const std::array by_statistic{mean, gauge.most, gauge.least, gauge.rise};
  return Figure{by_statistic.at(static_cast<size_t>(statistic)), Source::measured, partial};
}

}  // namespace wattmark
