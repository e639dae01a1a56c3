// Reads a GPU's power rapidly between recorded readings, when that is needed: while its counter is
// of no use, and for a spell when the counter and the readings disagree. At one reading a second,
// a bursty load and a bad counter look alike.
#pragma once

#include <optional>

#include "model/hardware.hpp"
#include "model/reading.hpp"

namespace wattmark {

class PowerPolling {
 public:
  /// Not a round number, so that it does not fall into step with a periodic load.
  static constexpr Seconds kPeriod{0.031};

  /// Adds the mean and peak of the polls since the last reading, and decides whether to go on.
  void complete(Reading& reading, const GpuFacts& gpu);

  void add(Seconds time, Watts power);
  void distrust_counter() { counter_works_ = false; }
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

  void judge_counter(const Reading& reading, const GpuFacts& gpu);

  std::optional<Sample> latest_;
  Seconds since_;
  Seconds unread_;
  Joules energy_;
  Watts peak_;
  int polls_ = 0;

  std::optional<Count> count_;
  std::optional<Count> compared_from_;
  Joules integral_to_compare_;
  bool counter_works_ = true;
  bool is_checking_ = false;
  std::optional<Seconds> check_began_;
};

}  // namespace wattmark
