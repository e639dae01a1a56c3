// Decides when a GPU's power must be read rapidly between recorded readings, and sums those polls:
// while its counter is of no use, and for a spell when the counter and the readings disagree. At
// one reading a second, a bursty load and a bad counter look alike.
#pragma once

#include <optional>

#include "model/hardware.hpp"
#include "model/reading.hpp"

namespace wattmark {

class PowerPolling {
 public:
  /// Not a round number, so that it does not fall into step with a periodic load.
  static constexpr Seconds kPeriod{0.031};

  void add(Seconds time, Watts power);
  /// Adds to a row what the polls since the last one showed.
  void complete(Reading& reading, const GpuFacts& gpu);

  /// Judges the counter by one more read of it. The two are compared only if power was read with
  /// it.
  void add_counter(Seconds time, std::optional<Joules> value, bool with_power, const GpuFacts& gpu);
  void distrust_counter() { counter_works_ = false; }
  bool counter_works() const { return counter_works_; }

  bool is_wanted() const { return latest_ && (!counter_works_ || is_checking_); }

 private:
  struct Sample {
    Seconds time;
    Watts power;
  };
  struct Count {
    Seconds time;
    Joules value;
  };
  /// Since the last row.
  struct Polls {
    Seconds since;
    Seconds unread;
    Joules energy;
    Watts peak;
    Watts jump;
    int count = 0;
  };

  void compare(Count now);

  std::optional<Sample> latest_;
  Polls polls_;

  std::optional<Count> count_;
  Seconds counter_read_;
  std::optional<Count> compared_from_;
  Joules integral_to_compare_;
  bool counter_works_ = true;
  bool is_checking_ = false;
  std::optional<Seconds> check_began_;
};

}  // namespace wattmark
