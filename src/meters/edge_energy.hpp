// The energy of each trial and phase as the difference of a counter's values at its edges, for a
// journal that says how long each read took. It keeps only the last few seconds of reads.
#pragma once

#include <deque>
#include <optional>

#include "meters/edge_estimate.hpp"
#include "meters/timeline.hpp"

namespace wattmark {

class EdgeEnergy {
 public:
  /// What the card's power readings say so far, on the counter's scale.
  struct Power {
    Watts lowest;
    Watts highest;
    double scale = 1;
  };
  struct Amount {
    Joules energy;
    Joules uncertainty;
  };

  EdgeEnergy(const Timeline& timeline, Cadence cadence) : timeline_(&timeline), cadence_(cadence) {}

  void add_counter(TimeRange call, Joules value);
  /// A reading that was taken at an edge.
  void add_power(Seconds time, Watts power);

  /// Whether an edge is far enough behind that further reads say nothing about it.
  bool has_edges_to_settle() const;
  void settle_edges(const Power& power);

  /// Nothing unless the counter was read around every edge of the scope's trial.
  std::optional<Amount> over(const Scope& scope, const Power& power) const;

 private:
  struct Sums {
    Joules energy;
    EdgeSum<Joules> uncertainty;
    int unknown_edges = 0;
    Sums& operator+=(const Sums& other);
  };
  struct Progress {
    Cells<Sums> sums;
    size_t edges = 0;
    std::optional<EdgeEstimate> latest;
  };

  void settle_next(Progress& progress, const Power& power) const;
  SidePower side_of(size_t edge, int direction, const Power& power) const;

  const Timeline* timeline_;
  Cadence cadence_;
  CounterSteps steps_;
  std::deque<std::pair<Seconds, Watts>> powers_;
  Seconds last_read_;
  Progress settled_;
  /// With the edges that are not settled yet, as they look now.
  mutable std::optional<Progress> so_far_;
};

}  // namespace wattmark
