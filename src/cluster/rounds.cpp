#include "cluster/rounds.hpp"

#include <algorithm>

namespace wattmark {

// The circle method: one node stays put while the others rotate. With an odd count, one rests.
std::vector<Round> rounds_of_pairs(size_t count, size_t most) {
  if (count < 2) return {};
  const size_t turning = count % 2 == 0 ? count - 1 : count;
  std::vector<Round> rounds(std::min(turning, std::max(most, 1 + count % 2)));
  for (size_t i = 0; i < rounds.size(); ++i) {
    const size_t turn = i * turning / rounds.size();
    if (turning < count) rounds[i].emplace_back(turn, turning);
    for (size_t step = 1; step <= turning / 2; ++step)
      rounds[i].emplace_back((turn + step) % turning, (turn + turning - step) % turning);
  }
  return rounds;
}

}  // namespace wattmark
