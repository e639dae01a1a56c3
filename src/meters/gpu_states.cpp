#include "meters/gpu_states.hpp"

namespace wattmark {
namespace {

/// A new span reaches back one reading, in which each GPU has added one stretch at most.
constexpr size_t kRecentSpans = 128;

/// The controller holds the mean at the limit, and single readings scatter below it.
constexpr double kNearLimit = 0.8;

/// Readings further apart than this can miss a whole spell of heat.
constexpr Seconds kTimeToCool{10};

bool is_idle(const Reading& reading) {
  return reading.has(Channel::utilization) && reading[Channel::utilization] <= 0;
}

bool could_be_capped(const Reading& before, const Reading& after, std::optional<Watts> limit) {
  if (is_idle(before) && is_idle(after)) return false;
  std::optional<Watts> most = std::max(before.power(), after.power());
  most = std::max(most, after.get<Watts>(Channel::power_peak));
  if (before.has(Channel::energy) && after.has(Channel::energy) && after.time > before.time) {
    const double joules = after[Channel::energy] - before[Channel::energy];
    most = std::max(most, std::optional(Watts(joules / (after.time - before.time).value)));
  }
  return !most || !limit || *most >= *limit * kNearLimit;
}

/// Cards begin to slow at a margin of 0, a core of 83 to 90 C, or memory of 95 C. A reading with no
/// temperature rules nothing out.
bool could_be_hot(const Reading& reading) {
  const std::optional<double> core = reading.get(Channel::temperature);
  const std::optional<double> memory = reading.get(Channel::memory_temperature);
  const std::optional<double> margin = reading.get(Channel::thermal_margin);
  if (core >= 75.0 || memory >= 85.0) return true;
  if (margin) return *margin <= 15;
  // A GeForce card hides its memory's temperature, which can be at its limit beside a warm core.
  return !core || (!memory && *core >= 60);
}

/// Which of the driver's reasons the other gauges bear out, between two readings.
struct Plausible {
  bool power_cap;
  bool heat;

  Plausible(const Reading& before, const Reading& after, std::optional<Watts> limit)
      : power_cap(could_be_capped(before, after, limit)),
        heat(could_be_hot(before) || could_be_hot(after) ||
             (after.time - before.time > kTimeToCool && !(is_idle(before) && is_idle(after)))) {}

  bool allows(GpuState state) const {
    return (state != GpuState::power_cap || power_cap) && (state != GpuState::heat || heat);
  }
};

std::optional<bool> is_in_state(GpuState state, const Reading& reading, Plausible plausible) {
  using namespace clock_event;
  if (state == GpuState::active) {
    if (!reading.has(Channel::utilization)) return std::nullopt;
    return reading[Channel::utilization] > 0;
  }
  if (!reading.has(Channel::clock_events)) return std::nullopt;
  auto bits = static_cast<uint64_t>(std::clamp(reading[Channel::clock_events], 0.0, 9e15));
  if (!plausible.power_cap) bits &= ~kPowerCap;
  if (!plausible.heat) {
    // The hardware halves the clock even if the heat is where no gauge sees it.
    if ((bits & kHardwareThermal) != 0) bits |= kHardwareSlowdown;
    bits &= ~(kSoftwareThermal | kHardwareThermal);
  }
  switch (state) {
    case GpuState::power_cap: return (bits & kPowerCap) != 0;
    case GpuState::heat: return (bits & (kSoftwareThermal | kHardwareThermal)) != 0;
    case GpuState::brake: return (bits & kPowerBrake) != 0;
    // The driver sets this bit beside the two that give its cause.
    case GpuState::hardware:
      return (bits & (kHardwareSlowdown | kHardwareThermal | kPowerBrake)) == kHardwareSlowdown;
    default:
      return (bits & (kPowerCap | kSoftwareThermal | kHardwareThermal | kPowerBrake |
                      kHardwareSlowdown)) != 0;
  }
}

/// The time in a state by the driver's own count, which also sees what falls between readings.
std::optional<Seconds> counted_time(GpuState state, const Reading& before, const Reading& after,
                                    Plausible plausible) {
  std::optional<Seconds> longest;
  const auto consider = [&](GpuState counted, Channel channel) {
    if (state != counted && state != GpuState::throttled) return;
    if (!before.has(channel) || !after.has(channel)) return;
    const Seconds rise(plausible.allows(counted) ? after[channel] - before[channel] : 0);
    longest = std::max(longest.value_or(Seconds(0)), rise);
  };
  consider(GpuState::power_cap, Channel::power_capped);
  consider(GpuState::heat, Channel::heat_slowed);
  consider(GpuState::brake, Channel::power_braked);
  return longest;
}

std::optional<Period> span_between(GpuState state, const Reading& before, const Reading& after,
                                   Plausible plausible) {
  const std::optional<Seconds> counted = counted_time(state, before, after, plausible);
  if (counted > Seconds(0)) return Period{std::max(before.time, after.time - *counted), after.time};
  const std::optional<bool> was = is_in_state(state, before, plausible);
  const std::optional<bool> is = is_in_state(state, after, plausible);
  const Seconds middle = (before.time + after.time) / 2;
  if (!was || !is) return counted ? std::optional(Period{middle, middle}) : std::nullopt;
  return Period{*was ? before.time : middle, *is ? after.time : middle};
}

}  // namespace

GpuStates::Sums& GpuStates::Sums::operator+=(const Sums& other) {
  in_state += other.in_state;
  observed += other.observed;
  first_read = std::min(first_read, other.first_read);
  first_in_state = std::min(first_in_state, other.first_in_state);
  return *this;
}

std::optional<Period> GpuStates::span_of(GpuState state, const Reading& before,
                                         const Reading& after) const {
  for (const Card& card : cards_) {
    if (card.latest && card.latest->device == after.device)
      return span_between(state, before, after, Plausible(before, after, card.power_limit));
  }
  return std::nullopt;
}

void GpuStates::add(size_t gpu, const GpuFacts& facts, const Reading& reading) {
  if (gpu >= cards_.size()) cards_.resize(gpu + 1);
  Card& card = cards_[gpu];
  if (!card.power_limit) card.power_limit = facts.power_limit;
  if (reading.has(Channel::power_limit)) card.power_limit = Watts(reading[Channel::power_limit]);
  if (card.latest && !cadence_.is_gap(reading.time - card.latest->time)) {
    const Plausible plausible(*card.latest, reading, card.power_limit);
    std::array<std::optional<Period>, kGpuStateCount> spans;
    for (size_t state = 0; state < kGpuStateCount; ++state) {
      spans[state] = span_between(static_cast<GpuState>(state), *card.latest, reading, plausible);
    }
    // One reason may have a counter and another only its bit.
    std::optional<Period>& throttled = spans[static_cast<size_t>(GpuState::throttled)];
    for (size_t state = static_cast<size_t>(GpuState::power_cap); state < kGpuStateCount; ++state) {
      if (spans[state] && throttled && spans[state]->length() > throttled->length()) {
        throttled = spans[state];
      }
    }
    timeline_->split(card.latest->time, reading.time, [&](size_t cell, Seconds begin, Seconds end) {
      for (size_t state = 0; state < kGpuStateCount; ++state) {
        if (!spans[state]) continue;
        const Period shared{std::max(begin, spans[state]->begin), std::min(end, spans[state]->end)};
        Sums more{std::max(shared.length(), Seconds(0)), end - begin, begin};
        more.first_in_state = more.in_state > Seconds(0) ? shared.begin : Sums().first_in_state;
        std::optional<Period>& extent = card.extents[state];
        if (more.in_state > Seconds(0)) extent = {extent.value_or(shared).begin, shared.end};
        card.sums[state][cell] += more;
      }
    });
    for (size_t state = 0; state < kGpuStateCount; ++state) {
      if (spans[state] && spans[state]->length() > Seconds(0)) add_to_union(state, *spans[state]);
    }
  }
  card.latest = reading;
}

void GpuStates::add_to_union(size_t state, Period span) {
  const auto count = [&](Seconds from, Seconds to) {
    timeline_->split(from, to, [&](size_t cell, Seconds begin, Seconds end) {
      any_[state][cell] += end - begin;
    });
  };
  std::vector<Period>& recent = recent_[state];
  const auto first = std::ranges::partition_point(
      recent, [&](const Period& each) { return each.end < span.begin; });
  auto last = first;
  Period merged = span;
  Seconds reached = span.begin;
  for (; last != recent.end() && last->begin <= span.end; ++last) {
    if (last->begin > reached) count(reached, last->begin);
    reached = std::max(reached, last->end);
    merged = {std::min(merged.begin, last->begin), std::max(merged.end, last->end)};
  }
  if (span.end > reached) count(reached, span.end);
  recent.insert(recent.erase(first, last), merged);
  if (recent.size() > 2 * kRecentSpans) recent.erase(recent.begin(), recent.end() - kRecentSpans);
}

std::optional<Seconds> GpuStates::time_in(GpuState state, size_t gpu, const Scope& scope) const {
  if (gpu >= cards_.size()) return std::nullopt;
  const Sums sums = cards_[gpu].sums[static_cast<size_t>(state)].over(scope);
  if (sums.observed <= Seconds(0)) return std::nullopt;
  return sums.in_state;
}

std::optional<Period> GpuStates::extent_of(GpuState state, size_t gpu) const {
  return gpu < cards_.size() ? cards_[gpu].extents[static_cast<size_t>(state)] : std::nullopt;
}

std::optional<Seconds> GpuStates::time_until(GpuState state, size_t gpu, const Scope& scope) const {
  if (!(time_in(state, gpu, scope) > Seconds(0))) return std::nullopt;
  const Sums sums = cards_[gpu].sums[static_cast<size_t>(state)].over(scope);
  return sums.first_in_state - sums.first_read;
}

std::optional<Seconds> GpuStates::time_not_in(GpuState state, size_t gpu,
                                              const Scope& scope) const {
  const std::optional<Seconds> in_state = time_in(state, gpu, scope);
  if (!in_state) return std::nullopt;
  const Seconds observed = cards_[gpu].sums[static_cast<size_t>(state)].over(scope).observed;
  return std::max(observed - *in_state, Seconds(0));
}

std::optional<Seconds> GpuStates::time_any_in(GpuState state, const Scope& scope) const {
  for (size_t gpu = 0; gpu < cards_.size(); ++gpu) {
    if (time_in(state, gpu, scope)) return any_[static_cast<size_t>(state)].over(scope);
  }
  return std::nullopt;
}

}  // namespace wattmark
