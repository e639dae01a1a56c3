// What a whole job will take, from a few entries of one of its phases.
#pragma once

#include <string>
#include <vector>

#include "model/schedule.hpp"

namespace wattmark {

struct Forecast {
  std::string name;  ///< Of the run.
  std::string phase;
  int count = 0;  ///< The entries that the whole job will have.
  int seen = 0;   ///< The finished entries that the run has.
  Results results;
  CarbonSource carbon;

  /// The parts of the job. An entry after the first includes the time since the one before.
  Progress start_up;
  Progress first;
  Progress later;
  Progress tail;

  Diagnostics warnings;
};

}  // namespace wattmark
