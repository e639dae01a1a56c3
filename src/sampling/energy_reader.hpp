// Reads the GPUs' counters and power: the part of sampling that cannot wait.
//
// A counter steps about every 100 ms, so a read at a trial's start, a mark or the end is up to that
// old. Reading on until it next steps lets the summary take that error out. But on some cards each
// read is reported to lose 10 ms of energy, so there are few reads, and one a second otherwise.
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "sampling/power_polling.hpp"
#include "sensors/gpu/gpu.hpp"

namespace wattmark {

class EnergyReader {
 public:
  struct Clock {
    std::function<Seconds()> now;
    std::function<void(Seconds)> sleep;
  };
  using Write = std::function<void(const Reading&)>;

  EnergyReader(const std::vector<Gpu*>& gpus, Clock clock, Write write);

  /// Each of these reads every card's counter before anything else.
  void at_start();
  void at_mark();
  /// Returns when each counter has stepped once more.
  void at_end();

  /// Work between those, and between readings of the gauges.
  Seconds next_poll() const;
  void poll();

  /// Gives a row of gauges its time and power, and the counter if that is due.
  void complete(size_t card, Reading& row);
  /// How often rows of gauges are meant to come. If they fall behind, the counters do not.
  void expect_rows_every(Seconds period) { counter_period_ = std::max(period, Seconds(1)); }

 private:
  static constexpr Seconds kLongAgo{-std::numeric_limits<double>::infinity()};

  struct Search {
    Seconds began;
    /// While the counter has stepped at every look, these more show whether it is a fast one.
    int further_looks = 0;
    bool has_stepped = false;
  };
  struct Card {
    Gpu* gpu = nullptr;
    PowerPolling polling;
    std::optional<Joules> counter;  ///< Nothing if the last read failed.
    Seconds counter_read = kLongAgo;
    Seconds power_written = kLongAgo;
    std::optional<Search> search;
    bool wants_power_row = false;
  };

  void read_counters(std::optional<Search> search);
  std::optional<Joules> read_counter(Card& card);
  void search_on(Card& card);
  void add_power(Card& card, bool wants_momentary, Reading& row) const;
  void write_power(Card& card);
  void write_power_where(bool counter_works, Seconds unless_within);
  void poll_power();
  Seconds next_counter_read(const Card& card) const;

  Clock clock_;
  Write write_;
  std::vector<Card> cards_;
  Seconds counter_period_{1};
  Seconds trial_began_;
  Seconds counters_read_ = kLongAgo;
  Seconds searches_paid_until_ = kLongAgo;
  Seconds power_due_;
};

}  // namespace wattmark
