#pragma once

#include "analysis/run_accumulator.hpp"

namespace wattmark {

/// A summary without its warnings and notes, which `summarise` adds. `is_alive` tells a run that is
/// going on from one that was killed.
Summary summarise_figures(const RunAccumulator& recorded, bool is_alive, bool with_phases = true);

}  // namespace wattmark
