#include "formats/nvidia_smi_timing.hpp"

#include <algorithm>
#include <cmath>

namespace wattmark {

Seconds LogClock::add(Seconds stamp, size_t gpu) {
  constexpr size_t kMaxPeriods = 20000;
  if (stamp + shift_ < latest_ - kJitter) {
    shift_ = latest_ - stamp;
    ++steps_back_;
  }
  if (gpu >= latest_of_.size()) latest_of_.resize(gpu + 1);
  std::optional<Seconds>& before = latest_of_[gpu];
  const Seconds time = std::max(stamp + shift_, before.value_or(Seconds(0)));
  if (before && time > *before && periods_.size() < kMaxPeriods) periods_.push_back(time - *before);
  before = time;
  first_ = std::min(first_.value_or(time), time);
  latest_ = std::max(latest_, time);
  return time;
}

Seconds LogClock::period() const {
  if (periods_.empty()) return Seconds(1);
  std::vector<Seconds> sorted = periods_;
  std::sort(sorted.begin(), sorted.end());
  return Seconds(std::max(std::round(sorted[(sorted.size() - 1) / 2].value * 1e3) / 1e3, 1e-3));
}

}  // namespace wattmark
