#pragma once

#include "analysis/evidence.hpp"
#include "model/summary.hpp"

namespace wattmark {

/// A pure function of the journal, which need not be complete. `is_alive` says whether a journal
/// that has no end is still being written.
Summary summarise(const Evidence& evidence, bool is_alive);

}  // namespace wattmark
