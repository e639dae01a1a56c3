#include "meters/activity.hpp"

#include <utility>

#include "model/utc.hpp"

namespace wattmark {

void History::add(Period period, double value) {
  constexpr double kMostBins = 1024;
  // A damaged journal may hold any time at all.
  if (!(period.begin >= Seconds(0) && period.end > period.begin && period.end < kYear * 10)) return;
  for (; period.end / width_ > kMostBins; width_ = width_ * 2) {
    std::vector<TimeMean> wider((bins_.size() + 1) / 2);
    for (size_t i = 0; i < bins_.size(); ++i) wider[i / 2] += bins_[i];
    bins_ = std::move(wider);
  }
  const auto needed = static_cast<size_t>(std::ceil(period.end / width_));
  if (needed > bins_.size()) bins_.resize(needed);
  for (auto bin = static_cast<size_t>(period.begin / width_); bin < needed; ++bin) {
    const Seconds begin = width_ * static_cast<double>(bin);
    bins_[bin].add(std::min(period.end, begin + width_) - std::max(period.begin, begin), value);
  }
}

TimeMean History::over(Period period) const {
  TimeMean all;
  for_each(period, [&](Period part, const TimeMean& bin) {
    const double share = part.length() / width_;
    all += {bin.time * share, bin.integral * share};
  });
  return all;
}

void GpuActivity::add(const Reading& gauges, const Cadence& cadence) {
  if (!gauges.has(Channel::utilization)) return;
  ++readings;
  const Row row{gauges.time, gauges[Channel::utilization] / 100, gauges.get(Channel::power)};
  const std::optional<Row> before = std::exchange(latest_, row);
  if (row.power)
    lowest_power = std::min(lowest_power.value_or(Watts(*row.power)), Watts(*row.power));
  if (!before || cadence.is_gap(row.time - before->time)) return;
  // Each reading stands for the time that is nearest to it.
  const Seconds middle = (before->time + row.time) / 2;
  for (const auto& [period, nearest] :
       {std::pair(Period{before->time, middle}, *before), {Period{middle, row.time}, row}}) {
    use.add(period, nearest.use);
    if (nearest.power) power.add(period, *nearest.power);
  }
  if (row.power && row.use == 0 && before->use == 0)
    idle_power.add({before->time, row.time}, *row.power);
}

void JobActivity::add(const Reading& host) {
  steps_.clear();
  const Trial* trial = timeline_->trial_holding(host.time, host.time, Seconds(0));
  for (auto& [channel, total] : totals_) {
    if (trial == nullptr || !host.has(channel)) continue;
    if (total.read < trial->begin) {
      total.read = trial->begin;
      total.so_far = 0;
    }
    const Period period{total.read, host.time};
    if (period.length() < kShortestCpuStep) continue;
    // A process that ends and is not yet waited for takes its part out of the sum for a while.
    const double rise = std::max(host[channel] - total.so_far, 0.0);
    total.read = host.time;
    total.so_far += rise;
    steps_.push_back({channel, period, rise / period.length().value});
    total.rate.add(period, steps_.back().rate);
  }
}

}  // namespace wattmark
