#pragma once

#include "model/summary.hpp"

namespace wattmark {

/// A warning if the runs' carbon sources, PUEs or prices differ. It lists each, with what it
/// covers.
std::optional<Diagnostic> check_assumptions(const std::vector<Summary>& runs);

}  // namespace wattmark
