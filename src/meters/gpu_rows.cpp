#include "meters/gpu_rows.hpp"

#include <utility>

#include "meters/power_range.hpp"

namespace wattmark {
namespace {

struct Possible {
  Channel channel;
  double least;
  double most;
};

// Drivers have given 2619 and 4294967295 as a percentage. A fan may pass 100%.
constexpr auto kPossible = std::to_array<Possible>({
    {Channel::utilization, 0, 100},
    {Channel::memory_utilization, 0, 100},
    {Channel::tensor_activity, 0, 101},
    {Channel::fp16_activity, 0, 101},
    {Channel::fp32_activity, 0, 101},
    {Channel::fp64_activity, 0, 101},
    {Channel::fan, 0, 200},
    {Channel::fan_rpm, 0, 50000},
    {Channel::memory_used, 0, 1e14},
    {Channel::clock, 0, 1e10},
    {Channel::memory_clock, 0, 1e11},
    {Channel::temperature, -200, 200},
    {Channel::memory_temperature, -200, 200},
    {Channel::hotspot, -200, 200},
    {Channel::thermal_margin, -200, 300},
    {Channel::pcie_generation, 0, 16},
    {Channel::pcie_width, 0, 64},
    {Channel::power_limit, 0, 1e5},
    {Channel::read_time, 0, 1e6},
    {Channel::power_window, 0, 10},
    {Channel::power_jump, 0, 1e5},
});

/// Gauges whose last value may stand for the moment after it.
constexpr bool is_level(Channel channel) {
  return (channel >= Channel::utilization && channel <= Channel::clock_events) ||
         (channel >= Channel::tensor_activity && channel <= Channel::fp64_activity);
}

}  // namespace

void GpuRows::check_power(Reading& row, const GpuFacts& gpu) {
  if (row.get(Channel::power_limit) > 0.0) limit_ = row.get<Watts>(Channel::power_limit);
  const Watts most = most_power(gpu, limit_);
  Watts highest;
  bool is_impossible = false;
  for (const Channel channel : {Channel::power, Channel::power_mean, Channel::power_peak}) {
    const std::optional<Watts> power = row.get<Watts>(channel);
    if (!power || (*power >= Watts(0) && *power <= most)) continue;
    is_impossible = true;
    highest = std::max(highest, *power);
    row.erase(channel);
  }
  if (!is_impossible) return;
  for (const Channel polled :
       {Channel::power_mean, Channel::power_peak, Channel::power_polls, Channel::power_jump}) {
    row.erase(polled);
  }
  impossible_ = {impossible_.count + 1, std::max(impossible_.highest, highest),
                 limit_.value_or(gpu.power_limit.value_or(Watts(0)))};
}

void GpuRows::prepare(Reading& row, const GpuFacts& gpu) {
  for (const auto& [channel, least, most] : kPossible) {
    if (row.has(channel) && !(row[channel] >= least && row[channel] <= most)) row.erase(channel);
  }
  check_power(row, gpu);
  if (row.is_single_read() && !first_read_) first_read_ = row.time;
  if (row.is_single_read() || !first_read_) return;

  // A run that is ending has no time to read every gauge once more.
  const bool is_whole =
      row.has(Channel::clock) || row.has(Channel::temperature) || is_in_trial(row.time);
  has_whole_row_ = has_whole_row_ || is_whole;
  if (!is_whole && latest_ && !cadence_.is_gap(row.time - latest_->time)) {
    latest_->for_each([&](Channel channel, double value) {
      if (is_level(channel) && !row.has(channel)) row.set(channel, value);
    });
  }
  latest_ = row;
}

std::optional<Reading> GpuRows::opening_row(const Reading& row) {
  if (std::exchange(has_gauges_, true) || !first_read_ || cadence_.is_gap(row.time - *first_read_))
    return std::nullopt;
  Reading opening = row;
  opening.time = *first_read_;
  // A count that was first read after the job cannot say that the job had no errors.
  if (!is_in_trial(row.time)) {
    opening.erase(Channel::ecc_corrected);
    opening.erase(Channel::ecc_uncorrected);
  }
  return opening;
}

}  // namespace wattmark
