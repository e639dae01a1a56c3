#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/carbon.hpp"

namespace wattmark {

/// Resolves what `--carbon` takes, with no network. An empty text gives the world average, marked
/// as a default. `timezone` is for a file's times. Throws, with a suggestion if there is one.
CarbonSource resolve_carbon_source(std::string_view text, const std::string& timezone = "");

/// Every place that has a name: GB's regions, and then the countries.
std::vector<CarbonSource> named_sources();

}  // namespace wattmark
