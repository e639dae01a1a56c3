#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace wattmark {

using Round = std::vector<std::pair<size_t, size_t>>;

/// Rounds of disjoint pairs in which everyone meets everyone once, or an evenly spread `most` of
/// those rounds. An odd count gets at least two rounds, so that every node is in some pair.
std::vector<Round> rounds_of_pairs(size_t count, size_t most);

}  // namespace wattmark
