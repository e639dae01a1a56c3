// The job's share of the carbon that making the hardware took, by the Software Carbon Intensity
// specification: M = total embodied x (time reserved / expected life) x share of the device.
#pragma once

#include <vector>

#include "analysis/evidence.hpp"

namespace wattmark {

/// Adds `embodied_carbon`, whose `covers` gives the assumptions.
Series record_embodied(const Evidence& evidence, const std::vector<Scope>& scopes,
                       Results& results);

}  // namespace wattmark
