// When a job would emit least.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/summary.hpp"

namespace wattmark {

/// The energy that a job has used by some time after its start.
struct Progress {
  Seconds time;
  Joules energy;
};

struct Job {
  std::string name;
  /// From {0, 0} to the end, with steady power between each and the next.
  std::vector<Progress> profile;
};

struct Start {
  Seconds time;  ///< Since 1970.
  std::optional<Grams> carbon;
};

/// One job on one grid.
struct Schedule {
  std::string job;
  Progress whole;
  CarbonSource source;
  Start now;
  std::optional<Start> best;  ///< It always has its carbon.
  std::string sbatch_begin;
  std::vector<Start> starts;  ///< Every one that was weighed, in order.
  Diagnostics warnings;
  Diagnostics notes;

  std::optional<Grams> saving() const {
    if (!now.carbon || !best || !best->carbon) return std::nullopt;
    return *now.carbon - *best->carbon;
  }
};

struct Ranking {
  std::vector<Schedule> schedules;  ///< Least carbon first.
  Diagnostics warnings;
};

}  // namespace wattmark
