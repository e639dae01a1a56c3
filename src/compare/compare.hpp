#pragma once

#include <vector>

#include "model/comparison.hpp"

namespace wattmark {

/// Each side against the first, with 95% intervals. `is_strict` refuses unlike hosts and
/// parameters.
Comparison compare(const std::vector<Side>& sides, Basis basis, bool is_strict);

}  // namespace wattmark
