// Whether the new side is worse than the base. docs/gate.md gives the rules and their error rates.
#pragma once

#include <string>
#include <vector>

#include "model/comparison.hpp"

namespace wattmark {

struct GateRules {
  double threshold = 0.05;
  /// METRIC or BENCHMARK/METRIC, perhaps with :higher or :lower. Empty for the headline metrics.
  std::vector<std::string> on;
  /// Differences to overlook: all, hardware, parameters, or one's name.
  std::vector<std::string> allowed;
  double risk = 0.01;  ///< Two-sided, shared between the metrics.
  std::string order;   ///< Of interleaved trials: 'b' for base and 'n' for new.
};

/// `sides` are the base and the new. Throws if a metric to gate on has no better direction.
GateResult gate(const std::vector<Side>& sides, const GateRules& rules);

}  // namespace wattmark
