// Means, extremes and counts of everything that a GPU reports but its energy.
#pragma once

#include <array>
#include <limits>
#include <optional>

#include "meters/series.hpp"
#include "model/reading.hpp"

namespace wattmark {

enum class Statistic { mean, most, least, rise };

class GpuGauges {
 public:
  struct Gauge {
    double integral = 0;
    Seconds time;
    double least = std::numeric_limits<double>::infinity();
    double most = -std::numeric_limits<double>::infinity();
    double rise = 0;

    void add(double first, double last, double mean, Seconds over);
    Gauge& operator+=(const Gauge& other);
  };
  struct Sums {
    std::array<Gauge, kChannelCount> gauges;
    Gauge active_clock;  ///< The core clock while the card was in use.
    Seconds covered;
    Sums& operator+=(const Sums& other);
  };

  GpuGauges(const Timeline& timeline, Cadence cadence) : timeline_(&timeline), cadence_(cadence) {}

  void add(const Reading& reading);
  /// Takes the highest power that was polled before a single read, such as the one that ends a
  /// trial.
  void add_peak(const Reading& read);

  Sums over(const Scope& scope) const;
  std::optional<Figure> figure(const Scope& scope, const Sums& sums, Channel channel,
                               Statistic statistic) const;
  bool has_gap(const Scope& scope, const Sums& sums) const {
    return cadence_.falls_short(scope, sums.covered);
  }

 private:
  void add_counts(const Reading& reading);

  const Timeline* timeline_;
  Cadence cadence_;
  Cells<Sums> sums_;
  std::optional<Reading> latest_;  ///< Each channel's last value since the last gap.
  Seconds peak_read_;
  Reading counts_;  ///< The last ECC counts, which a gap does not spoil.
};

}  // namespace wattmark
