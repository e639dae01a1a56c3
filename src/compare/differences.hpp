// What else differed. A fact that a side lacks is not a difference.
#pragma once

#include <vector>

#include "compare/matching.hpp"

namespace wattmark {

inline constexpr std::string_view kEnergySource = "energy source";
inline constexpr std::string_view kCarbonBasis = "carbon basis";
inline constexpr std::string_view kWork = "work";

std::vector<Difference> differences_in(const Pairing& pairing);

/// Merges `more` into `list`, which has each difference once, with all of its benchmarks.
void add_differences(std::vector<Difference>& list, const std::vector<Difference>& more);

/// "CPU, memory"
std::string names_of(const std::vector<Difference>& differences);

/// Adds warnings on the comparison's differences, and under `is_strict` a refusal.
void warn_about_differences(const std::vector<Side>& sides, bool is_strict, Comparison& result);

/// False for a parameter that only says where or with what the work was done.
bool affects_work(const Summary& run, std::string_view parameter);

/// The memory that the kernel reserves changes from boot to boot, so a size within 3% of one in
/// `seen` is reported as that one.
std::string rounded_memory(Bytes memory, std::vector<Bytes>& seen);

}  // namespace wattmark
