#pragma once

#include <string_view>

#include "model/run.hpp"

namespace wattmark {

/// Resolves `fixed:GRAMS` or `country:CODE`, with no network. An empty text gives the world
/// average, marked as a default. Throws on anything else.
CarbonSource resolve_carbon_source(std::string_view text);

}  // namespace wattmark
