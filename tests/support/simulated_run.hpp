// A run in simulated time: the real energy reader and the real summary, on stand-in sensors. The
// true energy is known exactly, and nothing depends on how busy this machine is.
#pragma once

#include <vector>

#include "fakes/load.hpp"
#include "model/summary.hpp"

namespace wattmark::test {

struct Simulation {
  unsigned seed = 1;  ///< For the counters' phases, and when in a call its value is taken.
  int gpus = 8;
  double call = 0.002;  ///< Seconds.
  double counter_call = 0.005;
  double step = 0.1;
  double loss = 0;
  bool has_counter = true;
  double lag = 1;  ///< Of the usual power reading.
  bool declares_lag = true;
  bool has_momentary_power = true;
  double momentary_lag = 0;

  fake::Load load;  ///< Begins with each trial.
  double length = 2;
  std::vector<double> marks;
  int trials = 1;
  double interval = 1;
};

struct Simulated {
  Summary summary;
  double truth = 0;  ///< Joules in a trial, on all GPUs.
  std::vector<double> phase_truths;
  double before_start =
      0;  ///< Seconds for which the reader held up the last trial's start and end.
  double after_end = 0;
  int counter_reads = 0;
};

Simulated simulate(const Simulation& simulation);

}  // namespace wattmark::test
