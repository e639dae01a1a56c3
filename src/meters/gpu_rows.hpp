// Prepares one GPU's rows for the meters: leaves out impossible values, and lets the gauges, which
// are read when the driver has time, reach to the edges of a trial.
#pragma once

#include <optional>

#include "meters/timeline.hpp"
#include "model/hardware.hpp"
#include "model/reading.hpp"

namespace wattmark {

class GpuRows {
 public:
  GpuRows(const Timeline& timeline, Cadence cadence) : timeline_(&timeline), cadence_(cadence) {}

  /// Takes the impossible values out of the row, and fills a short last row from the one before.
  void prepare(Reading& row, const GpuFacts& gpu);

  /// The job does not wait for the gauges, so the first row of them also stands for the moment of
  /// the first read. Call once for each row of gauges, after `prepare`.
  std::optional<Reading> opening_row(const Reading& row);

  /// Whether the run ended before there was time to read all of its gauges once.
  bool was_cut_short() const { return first_read_ && !has_whole_row_; }

  /// The power readings that were left out.
  struct Impossible {
    size_t count = 0;
    Watts highest;
    Watts limit;
  };
  const Impossible& impossible_power() const { return impossible_; }

 private:
  void check_power(Reading& row, const GpuFacts& gpu);
  bool is_in_trial(Seconds time) const {
    return timeline_->trial_holding(time, time, Seconds(0)) != nullptr;
  }

  const Timeline* timeline_;
  Cadence cadence_;
  std::optional<Watts> limit_;
  Impossible impossible_;
  std::optional<Seconds> first_read_;  ///< Of a single read. Logs have none.
  bool has_gauges_ = false;
  bool has_whole_row_ = false;
  std::optional<Reading> latest_;
};

}  // namespace wattmark
