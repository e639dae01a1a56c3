// How far the integral of a GPU's power readings can be from the energy that it used.
//
// The load can change between two readings, and a reading can be a mean over the time before it.
// The first error is random and mostly cancels. The second moves energy past each edge.
#pragma once

#include "meters/timeline.hpp"
#include "model/reading.hpp"

namespace wattmark {

class IntegralError {
 public:
  explicit IntegralError(const Timeline& timeline) : timeline_(&timeline) {}

  /// The stretch that ends with `reading`, which has power.
  void add(Seconds from, Watts from_power, const Reading& reading);

  /// `lowest` and `highest` are of all the card's readings.
  Joules over(const Scope& scope, Watts lowest, Watts highest) const;

 private:
  struct Sums {
    double variance = 0;        ///< In J^2, from changes between readings.
    EdgeSum<Joules> misplaced;  ///< By sharing out a stretch that has an edge in it.
    EdgeSum<Watts> edge_power;
    EdgeSum<double> edges;
    Sums& operator+=(const Sums& other);
  };

  const Timeline* timeline_;
  Cells<Sums> sums_;
  size_t next_edge_ = 0;
  Seconds window_;     ///< Of the latest reading, if the driver says that it is a mean.
  Watts sudden_jump_;  ///< The largest change between two readings that were close together.
};

}  // namespace wattmark
