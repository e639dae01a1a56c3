// From energy to carbon and money: each bin's energy at that bin's intensity.
#pragma once

#include <vector>

#include "analysis/footprint.hpp"

namespace wattmark {

/// Adds carbon, its mean intensity, embodied carbon and cost, and the figures per unit of work if
/// `work` is given.
void record_carbon(const Evidence& evidence, const std::vector<Scope>& scopes,
                   const Footprint& footprint, const std::optional<Work>& work, Results& results);

/// Fills in the summary's source, slots and earlier figures, and the remarks on them.
void describe_carbon(const Evidence& evidence, const Footprint& footprint, Summary& summary);

/// Both, for another tool's report of an energy, which is taken as even over its time.
void charge_report(const Evidence& evidence, const std::vector<Scope>& trials, Summary& summary);

}  // namespace wattmark
