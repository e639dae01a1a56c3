// Means, extremes and counts of everything that a GPU reports but its energy.
#pragma once

#include <array>
#include <optional>

#include "meters/series.hpp"
#include "model/reading.hpp"

namespace wattmark {

class GpuGauges {
 public:
  GpuGauges(const Timeline& timeline, Cadence cadence) : timeline_(&timeline), cadence_(cadence) {}

  void add(const Reading& reading);
  /// Takes the highest power that was polled before a single read, such as the one that ends a
  /// trial.
  void add_peak(const Reading& read);

  /// The channel's mean, highest, lowest or rise, whichever its metric is.
  std::optional<Figure> figure(const Scope& scope, Channel channel) const;
  /// The mean core clock while the card was in use.
  std::optional<Figure> active_clock(const Scope& scope) const;
  /// The time that lies between readings.
  Seconds covered(const Scope& scope) const { return covered_.over(scope); }
  bool has_gap(const Scope& scope) const { return cadence_.falls_short(scope, covered(scope)); }

 private:
  /// There is one for each channel of each GPU in each phase of each trial, so it is kept small.
  struct Gauge {
    Seconds time;
    double value = 0;
  };
  using Gauges = std::vector<Gauge>;  ///< By cell.

  static void merge(Channel channel, Gauge part, Gauge& whole);
  static Gauge& in_cell(Gauges& gauges, size_t cell);
  static Gauge over(const Scope& scope, Channel channel, const Gauges& gauges);
  void add_part(Channel channel, size_t cell, Gauge part);
  void add_counts(const Reading& reading);

  const Timeline* timeline_;
  Cadence cadence_;
  std::array<Gauges, kChannelCount> gauges_;
  Gauges active_clock_;
  Cells<Seconds> covered_;
  std::optional<Reading> latest_;  ///< Each channel's last value since the last gap.
  Seconds peak_read_;
  Reading counts_;  ///< The last ECC counts, which a gap does not spoil.
};

}  // namespace wattmark
