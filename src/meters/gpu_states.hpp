// How long GPUs were in use or slowed down: each on its own, and any of them. Drivers also report
// the power cap and heat on cards that are idle and cold, so the other gauges must bear those out.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "meters/timeline.hpp"
#include "model/carbon.hpp"
#include "model/hardware.hpp"
#include "model/reading.hpp"

namespace wattmark {

enum class GpuState { active, throttled, power_cap, heat, brake, hardware };
inline constexpr size_t kGpuStateCount = 6;

class GpuStates {
 public:
  GpuStates(const Timeline& timeline, Cadence cadence) : timeline_(&timeline), cadence_(cadence) {}

  void add(size_t gpu, const GpuFacts& facts, const Reading& reading);

  /// Nothing if the card does not report that state.
  std::optional<Seconds> time_in(GpuState state, size_t gpu, const Scope& scope) const;
  /// The time for which it is known not to have been in that state.
  std::optional<Seconds> time_not_in(GpuState state, size_t gpu, const Scope& scope) const;
  /// From the start of a phase. Nothing if it never was.
  std::optional<Seconds> time_until(GpuState state, size_t gpu, const Scope& scope) const;
  std::optional<Seconds> time_any_in(GpuState state, const Scope& scope) const;
  /// From the first moment in that state to the last. Nothing if there was none.
  std::optional<Period> extent_of(GpuState state, size_t gpu) const;

  /// The part of the time between two readings in which the card was in that state. `after` is the
  /// card's latest reading.
  std::optional<Period> span_of(GpuState state, const Reading& before, const Reading& after) const;

 private:
  struct Sums {
    Seconds in_state;
    Seconds observed;
    Seconds first_read{std::numeric_limits<double>::infinity()};
    Seconds first_in_state = first_read;
    Sums& operator+=(const Sums& other);
  };
  struct Card {
    std::optional<Reading> latest;
    std::optional<Watts> power_limit;  ///< The latest, since few readings have it.
    std::array<Cells<Sums>, kGpuStateCount> sums;
    std::array<std::optional<Period>, kGpuStateCount> extents;
  };

  void add_to_union(size_t state, Period span);

  const Timeline* timeline_;
  Cadence cadence_;
  std::vector<Card> cards_;
  std::array<Cells<Seconds>, kGpuStateCount> any_;
  /// The latest stretches that `any_` holds, apart and in order.
  std::array<std::vector<Period>, kGpuStateCount> recent_;
};

}  // namespace wattmark
