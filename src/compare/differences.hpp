// What else differed. A fact that a side lacks is not a difference.
#pragma once

#include <vector>

#include "compare/matching.hpp"

namespace wattmark {

inline constexpr std::string_view kEnergySource = "energy source";
inline constexpr std::string_view kCarbonBasis = "carbon basis";
inline constexpr std::string_view kWork = "work";

std::vector<Difference> differences_in(const Pairing& pairing);

/// Adds them to a list in which each difference stands once, with all of its benchmarks.
void add_differences(std::vector<Difference>& list, const std::vector<Difference>& more);

/// "CPU, memory"
std::string names_of(const std::vector<Difference>& differences);

/// Rather than about where or with what it was done.
bool is_about_the_work(const Summary& run, std::string_view parameter);

/// What the kernel keeps for itself changes from boot to boot, so a size near one in `seen` is
/// given as that one.
std::string rounded_memory(Bytes memory, std::vector<Bytes>& seen);

}  // namespace wattmark
