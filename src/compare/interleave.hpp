// Adds trials of two commands until the gate can decide.
//
// Each look at the data is a chance of a false alarm, so there are few looks and they share one
// risk: the last gets three quarters of it, and the earlier ones divide the rest.
#pragma once

#include <functional>

#include "compare/gate.hpp"

namespace wattmark {

struct Interleaving {
  int most_trials = 30;  ///< On each side.
  int seed = 0;
  /// Runs one trial of the base (0) or the new (1). Nothing if it was interrupted.
  std::function<std::optional<Summary>(size_t side)> run_trial;
  std::function<void(const GateResult&)> on_look = [](const GateResult&) {};
};

/// Nothing if it was interrupted.
std::optional<GateResult> gate_interleaved(GateRules rules, const Interleaving& how);

}  // namespace wattmark
