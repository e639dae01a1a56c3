// The energy of the whole machine's sensors together, and the carbon that follows from it.
#pragma once

#include <vector>

#include "analysis/evidence.hpp"

namespace wattmark {

/// Cloud Carbon Footprint's average for one fully busy virtual CPU. Good to a small factor.
inline constexpr Watts kBusyCpu{3.5};

/// Adds CPU energy, total energy and carbon, and those per unit of work if `work` is given.
void record_footprint(const Evidence& evidence, const std::vector<Scope>& scopes,
                      const std::optional<Work>& work, Results& results);

}  // namespace wattmark
