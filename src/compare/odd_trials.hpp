// Finds the odd wild trial, such as one that met a backup or a cold cache. A single one would
// otherwise widen an interval until it says nothing.
#pragma once

#include <array>
#include <vector>

#include "compare/matching.hpp"

namespace wattmark {

struct OddTrial {
  size_t side = 0;
  size_t position = 0;  ///< Among all of that side's values.
  double times_usual = 1;
};

/// In order. None unless all values are positive, and none on a side with under five trials or of
/// which they would be over two fifths.
std::vector<OddTrial> find_odd_trials(const std::array<const Trials*, 2>& sides);

}  // namespace wattmark
