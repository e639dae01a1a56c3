// What else differed. A fact that a side lacks is not a difference.
#pragma once

#include <vector>

#include "decide/matching.hpp"

namespace wattmark {

inline constexpr std::string_view kEnergySource = "energy source";
inline constexpr std::string_view kCarbonBasis = "carbon basis";

std::vector<Difference> differences_in(const Pairing& pairing);

/// Adds them to a list in which each difference stands once, with all of its benchmarks.
void add_differences(std::vector<Difference>& list, const std::vector<Difference>& more);

/// "CPU, memory"
std::string names_of(const std::vector<Difference>& differences);

}  // namespace wattmark
