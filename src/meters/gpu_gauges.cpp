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

enum class Statistic { none, mean, most, least, rise };

constexpr Statistic statistic_of(Channel channel) {
  using enum Channel;
  switch (channel) {
    case utilization:
    case memory_utilization:
    case clock:
    case memory_clock:
    case fan:
    case fan_rpm:
    case pcie_sent:
    case pcie_received:
    case tensor_activity:
    case fp16_activity:
    case fp32_activity:
    case fp64_activity: return Statistic::mean;
    case power:
    case power_peak:
    case memory_used:
    case temperature:
    case memory_temperature:
    case hotspot:
    case pcie_generation:
    case pcie_width: return Statistic::most;
    case power_limit:
    case thermal_margin: return Statistic::least;
    case ecc_corrected:
    case ecc_uncorrected: return Statistic::rise;
    default: return Statistic::none;
  }
}

}  // namespace

void GpuGauges::merge(Channel channel, Gauge part, Gauge& whole) {
  if (part.time <= Seconds(0)) return;
  const bool is_first = whole.time <= Seconds(0);
  whole.time += part.time;
  if (is_first) {
    whole.value = part.value;
    return;
  }
  switch (statistic_of(channel)) {
    case Statistic::most: whole.value = std::max(whole.value, part.value); break;
    case Statistic::least: whole.value = std::min(whole.value, part.value); break;
    case Statistic::rise: whole.value += part.value; break;
    // This way, the mean of a steady value is exact.
    default: whole.value += (part.value - whole.value) * (part.time / whole.time);
  }
}

GpuGauges::Gauge& GpuGauges::in_cell(Gauges& gauges, size_t cell) {
  if (cell >= gauges.size()) gauges.resize(cell + 1);
  return gauges[cell];
}

void GpuGauges::add_part(Channel channel, size_t cell, Gauge part) {
  merge(channel, part, in_cell(gauges_[index_of(channel)], cell));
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
    const Seconds part = end - begin;
    const double from = (begin - before.time) / step;
    const double to = (end - before.time) / step;
    covered_[cell] += part;
    reading.for_each([&](Channel channel, double value) {
      const Statistic statistic = statistic_of(channel);
      if (statistic == Statistic::none || statistic == Statistic::rise) return;
      const double old = before.has(channel) && !is_trailing(channel) ? before[channel] : value;
      // Extremes are values that were really read: the nearest to each end of the part.
      const double first = from < 0.5 ? old : value;
      const double last = to < 0.5 ? old : value;
      double figure = old + (value - old) * (from + to) / 2;
      if (statistic == Statistic::most) figure = std::max(first, last);
      if (statistic == Statistic::least) figure = std::min(first, last);
      add_part(channel, cell, {part, figure});
    });
    before.for_each([&](Channel channel, double value) {
      if (is_held(channel) && !reading.has(channel)) {
        add_part(channel, cell, {part, value});
      }
    });
    if (reading.has(Channel::clock) && reading.get(Channel::utilization) > 0.0) {
      merge(Channel::clock, {part, reading[Channel::clock]}, in_cell(active_clock_, cell));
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
    add_part(Channel::power_peak, cell, {end - begin, peak});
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
        last = &in_cell(gauges_[index_of(channel)], cell);
        last->time += end - begin;
      });
      if (last != nullptr) last->value += std::max(reading[channel] - counts_[channel], 0.0);
    }
    counts_.set(channel, reading[channel]);
  }
  if (any) counts_.time = reading.time;
}

GpuGauges::Gauge GpuGauges::over(const Scope& scope, Channel channel, const Gauges& gauges) {
  Gauge whole;
  for (const size_t cell : scope.cells) {
    if (cell < gauges.size()) merge(channel, gauges[cell], whole);
  }
  return whole;
}

std::optional<Figure> GpuGauges::active_clock(const Scope& scope) const {
  const Gauge gauge = over(scope, Channel::clock, active_clock_);
  if (gauge.time <= Seconds(0)) return std::nullopt;
  return Figure{gauge.value, Source::measured, has_gap(scope)};
}

std::optional<Figure> GpuGauges::figure(const Scope& scope, Channel channel) const {
  Gauge gauge = over(scope, channel, gauges_[index_of(channel)]);
  // A log of one row still tells the state of the card.
  if (scope.is_whole_trial && scope.duration == Seconds(0) && latest_ && latest_->has(channel) &&
      statistic_of(channel) != Statistic::rise)
    gauge = {Seconds(1), (*latest_)[channel]};
  if (gauge.time <= Seconds(0)) return std::nullopt;
  // Activity begins a moment after the workload, and DCGM's clock is not ours.
  const Seconds grace = is_trailing(channel)
                            ? std::max(cadence_.longest_period() * 3, scope.duration * 0.5)
                            : scope.duration * 0.05;
  const bool partial = has_gap(scope) || cadence_.falls_short(scope, gauge.time + grace);
  if (channel == Channel::power)
    merge(channel, over(scope, Channel::power_peak, gauges_[index_of(Channel::power_peak)]), gauge);
  return Figure{gauge.value, Source::measured, partial};
}

}  // namespace wattmark
