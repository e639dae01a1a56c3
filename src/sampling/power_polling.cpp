#include "sampling/power_polling.hpp"

#include <cmath>
#include <utility>

#include "meters/energy_meter.hpp"

namespace wattmark {
namespace {

constexpr Seconds kLongestPause{1};
constexpr Seconds kCheckLength{2.9};
constexpr Seconds kBetweenChecks{120};

}  // namespace

void PowerPolling::add(Seconds time, Watts power) {
  if (is_wanted() && time - latest_->time > kLongestPause) {
    polls_.unread += time - latest_->time;
  } else if (latest_) {
    const Joules energy = (latest_->power + power) / 2 * (time - latest_->time);
    polls_.energy += energy;
    integral_to_compare_ += energy;
    polls_.jump = std::max(polls_.jump, Watts(std::abs((power - latest_->power).value)));
  }
  polls_.peak = std::max(polls_.peak, power);
  latest_ = {time, power};
  ++polls_.count;
}

void PowerPolling::complete(Reading& reading, const GpuFacts& gpu) {
  const std::optional<Watts> power = reading.power();
  // The summary leaves such a reading out, so the polls go on to the next row.
  if (power > most_power(gpu)) return;
  if (power) {
    add(reading.time, *power);
    if (polls_.unread > Seconds(0)) reading.set(Channel::power_unread, polls_.unread);
    if (const Seconds polled = reading.time - polls_.since - polls_.unread;
        polls_.count > 1 && polled > Seconds(1e-3)) {
      reading.set(Channel::power_mean, polls_.energy / polled);
      reading.set(Channel::power_peak, polls_.peak);
      reading.set(Channel::power_polls, polls_.count);
      reading.set(Channel::power_jump, polls_.jump);
    }
  } else {
    latest_.reset();
  }
  polls_ = {.since = reading.time};
}

void PowerPolling::add_counter(Seconds time, std::optional<Joules> value, bool with_power,
                               const GpuFacts& gpu) {
  if (!value) return distrust_counter();
  const Count now{time, *value};
  const Seconds since_last = time - std::exchange(counter_read_, time);
  if (count_ && (now.value == count_->value || is_dip(now.value - count_->value, since_last))) {
    if (now.time - count_->time > kShortestGpuMeasurement) distrust_counter();
    return;
  }
  if (count_)
    counter_works_ =
        is_believable(now.value - count_->value, now.time - count_->time, device_of(gpu));
  count_ = now;
  if (is_checking_ && now.time - *check_began_ > kCheckLength) is_checking_ = false;
  if (with_power || !compared_from_) compare(now);
}

void PowerPolling::compare(Count now) {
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
