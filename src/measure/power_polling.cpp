#include "measure/power_polling.hpp"

#include <cmath>

#include "analysis/gpu_energy.hpp"

namespace wattmark {
namespace {

constexpr Seconds kLongestPause{1};
constexpr Seconds kCheckLength{2.9};
constexpr Seconds kBetweenChecks{120};

}  // namespace

void PowerPolling::add(Seconds time, Watts power) {
  if (is_wanted() && time - latest_->time > kLongestPause) {
    unread_ += time - latest_->time;
  } else if (latest_) {
    const Joules energy = (latest_->power + power) / 2 * (time - latest_->time);
    energy_ += energy;
    integral_to_compare_ += energy;
  }
  peak_ = std::max(peak_, power);
  latest_ = {time, power};
  ++polls_;
}

void PowerPolling::complete(Reading& reading, const GpuFacts& gpu) {
  if (const std::optional<Watts> power = reading.power()) {
    add(reading.time, *power);
    if (unread_ > Seconds(0)) reading.set(Channel::power_unread, unread_);
    if (const Seconds polled = reading.time - since_ - unread_;
        polls_ > 1 && polled > Seconds(1e-3)) {
      reading.set(Channel::power_mean, energy_ / polled);
      reading.set(Channel::power_peak, peak_);
    }
  } else {
    latest_.reset();
  }
  since_ = reading.time;
  energy_ = Joules(0);
  unread_ = Seconds(0);
  peak_ = Watts(0);
  polls_ = 0;
  judge_counter(reading, gpu);
}

void PowerPolling::judge_counter(const Reading& reading, const GpuFacts& gpu) {
  const std::optional<Joules> value = reading.energy();
  if (!value) return distrust_counter();
  const Count now{reading.time, *value};
  if (count_ && now.value == count_->value) {
    if (now.time - count_->time > kShortestGpuMeasurement) distrust_counter();
    return;
  }
  if (count_)
    counter_works_ = is_believable(now.value - count_->value, now.time - count_->time, gpu);
  count_ = now;

  if (is_checking_ && now.time - *check_began_ > kCheckLength) is_checking_ = false;
  if (compared_from_ && now.time - compared_from_->time < Seconds(0.9)) return;
  if (compared_from_ && (!check_began_ || now.time - *check_began_ > kBetweenChecks)) {
    const Joules counted = now.value - compared_from_->value;
    if (std::abs((counted - integral_to_compare_).value) > 0.15 * counted.value) {
      is_checking_ = true;
      check_began_ = now.time;
    }
  }
  compared_from_ = now;
  integral_to_compare_ = Joules(0);
}

}  // namespace wattmark
