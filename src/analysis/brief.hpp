// A much smaller summary of a run, so that thousands can be read in a second.
#pragma once

#include <string_view>

#include "model/summary.hpp"

namespace wattmark {

/// It has what totals, `list` and `history` need: where the run came from, what it ran on, its
/// time, its totals and its own metrics. `also` names further metrics to keep.
Summary brief_of(const Summary& whole, const std::vector<std::string>& also = {});

/// Whether a brief has that metric, if its run does.
bool is_in_brief(std::string_view metric);

}  // namespace wattmark
