#include "run/series_thinner.hpp"

#include <algorithm>
#include <array>

namespace wattmark {
namespace {

constexpr Seconds kThinningWindow{1};
constexpr double kPointsPerWindow = 3;

}  // namespace

void SeriesThinner::add(Seconds time, double value, std::vector<Event>& ready) {
  time = std::max(time, latest_);
  allowance_ = std::min(allowance_ + (time - latest_) / kThinningWindow * kPointsPerWindow, kBurst);
  latest_ = time;
  if (window_ && time >= window_->began + kThinningWindow) flush(ready);
  if (window_) {
    window_->last = {time, value, window_->last.number + 1};
    if (value < window_->least.value) window_->least = window_->last;
    if (value > window_->most.value) window_->most = window_->last;
  } else if (allowance_ >= 1) {
    --allowance_;
    ready.push_back({time, Logged{name_, value}});
  } else {
    const Value first{time, value, 1};
    window_ = {time, first, first, first};
  }
}

void SeriesThinner::flush(std::vector<Event>& ready) {
  if (!window_) return;
  std::array kept{window_->least, window_->most, window_->last};
  window_.reset();
  std::ranges::sort(kept, {}, &Value::number);
  double counted = 0;
  for (const Value& each : kept) {
    const double count = each.number - counted;
    if (count == 0) continue;
    counted = each.number;
    --allowance_;
    ready.push_back(
        {each.time, Logged{name_, each.value, count > 1 ? std::optional(count) : std::nullopt}});
  }
}

std::optional<Seconds> SeriesThinner::due() const {
  return window_ ? std::optional(window_->began + kThinningWindow) : std::nullopt;
}

}  // namespace wattmark
