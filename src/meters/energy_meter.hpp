// One device's energy, read twice where it can be: from its counter, and by integrating its power.
//
// The counter is used for every stretch in which it behaves, and the integral for the rest.
// docs/energy.md gives the reasons behind the limits here.
#pragma once

#include <optional>
#include <vector>

#include "meters/edge_energy.hpp"
#include "meters/integral_error.hpp"
#include "meters/power_range.hpp"
#include "meters/profile.hpp"
#include "meters/series.hpp"
#include "model/reading.hpp"

namespace wattmark {

/// Two steps of the counter. Over less, either method says more about the sensor than the job.
inline constexpr Seconds kShortestGpuMeasurement{0.2};

struct CounterReading {
  Seconds time;
  Joules value;
};

/// Energy between two readings of a wrapping counter. A fall counts as a wrap only if the power
/// that it implies is believable; after a reset or a suspend there is no answer.
std::optional<Joules> energy_between(CounterReading before, CounterReading after,
                                     std::optional<Joules> range);

class EnergyMeter {
 public:
  struct Comparison {
    Joules counter;
    Joules integral;
  };
  struct CounterFaults {
    bool fell = false;
    bool leapt = false;
    bool stood_still = false;
    std::optional<Comparison> disagreement;  ///< Beyond what sampling can explain.
  };

  EnergyMeter(const Timeline& timeline, Cadence cadence, Device metered, const Bins* bins = nullptr)
      : device(std::move(metered)),
        timeline_(&timeline),
        bins_(bins),
        cadence_(cadence),
        edges_(timeline, cadence),
        integral_error_(timeline) {}

  Device device;

  void add(const Reading& reading);
  void add(Seconds time, const CounterStepped& step);

  /// The figure to report.
  std::optional<Figure> energy(const Scope& scope) const;
  /// Each method alone.
  std::optional<Figure> by_counter(const Scope& scope) const;
  std::optional<Figure> by_integration(const Scope& scope) const;
  /// Over the time for which there is energy, so that a gap does not lower it.
  std::optional<Figure> mean_power(const Scope& scope) const;

  /// When the energy was used. Its sum lacks the corrections at a trial's two ends.
  Binned binned(const Scope& scope) const;

  bool has_gap(const Scope& scope) const {
    const Sums sums = sums_.over(scope);
    return cadence_.falls_short(scope,
                                sums.counted.time + sums.integrated.time - sums.overlap.time);
  }
  CounterFaults counter_faults() const;
  /// Whether the driver says of any reading that it is a mean over the time before it.
  bool has_lagging_power() const { return window_.has_value(); }
  /// The longest of those times.
  Seconds power_window() const { return window_.value_or(Seconds(0)); }
  /// The highest power reading less the lowest.
  Watts power_swing() const { return std::max(highest_ - lowest_, Watts(0)); }

 private:
  struct Amount {
    Joules energy;
    Seconds time;
    Amount& operator+=(const Amount& other);
  };
  struct Sums {
    Amount counted;
    Amount integrated;
    Amount overlap;  ///< The part of `integrated` that the counter also covers.
    Sums& operator+=(const Sums& other);
  };
  template <class Value>
  struct At {
    Seconds time;
    Value value;
  };

  void add_power(const Reading& reading);
  void add_counter(Seconds time, Joules value);
  void add_read(const Reading& reading);
  EdgeEnergy::Power power_so_far() const;
  double counter_scale() const;
  bool is_sound() const { return !faults_.fell && !faults_.leapt && !faults_.stood_still; }
  std::optional<EdgeEnergy::Amount> between_edges(const Scope& scope) const;
  Joules uncertainty_of(const Scope& scope, const Sums& sums) const;
  std::optional<Joules> rise_between(CounterReading from, CounterReading to);
  Sums corrected_sums(const Scope& scope) const;
  std::optional<Joules> between_steps(const Trial& trial) const;
  std::optional<Figure> figure(const Scope& scope, Amount amount, Source source,
                               Joules uncertainty) const;

  const Timeline* timeline_;
  const Bins* bins_;
  Cadence cadence_;

  EdgeEnergy edges_;
  IntegralError integral_error_;
  Cells<Sums> sums_;
  std::optional<At<Watts>> power_;
  std::optional<CounterReading> counter_;  ///< The first reading of its present value.
  Seconds counter_seen_;                   ///< The last reading of that value.
  Seconds counter_moved_;                  ///< When it last changed.
  std::optional<Seconds> read_time_;       ///< Of the last read that says how long it took.
  std::vector<TimeRange> counted_since_power_;
  std::vector<std::pair<size_t, Amount>> integrated_since_counter_;
  Profile profile_;
  Profile profile_since_counter_;  ///< Integrated, until the counter says better.
  std::vector<At<CounterStepped>> start_steps_;
  std::vector<At<CounterStepped>> end_steps_;
  CounterFaults faults_;
  std::optional<Seconds> window_;

  // The two methods are compared only where power was polled rapidly.
  bool is_polling_ = false;
  Amount fine_since_counter_;
  Comparison fine_;
  Seconds fine_time_;
  Watts lowest_{std::numeric_limits<double>::infinity()};
  Watts highest_;
};

}  // namespace wattmark
