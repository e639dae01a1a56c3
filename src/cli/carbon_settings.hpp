// The settings that bear on carbon and cost, with every value checked.
#pragma once

#include <vector>

#include "cli/settings.hpp"
#include "grid/grid.hpp"

namespace wattmark {

/// Each source that is set, with its PUE. The world average if none is.
std::vector<CarbonSource> carbon_sources_from(const Settings& settings);

std::optional<double> pue_from(const Settings& settings);

Costing costing_from(const Settings& settings);

GridAccess grid_access_from(const Settings& settings);

/// `options`, and then those that these functions read.
std::vector<Option> with_carbon_options(std::vector<Option> options);

/// Its error does not repeat the text.
std::string parse_token(const std::string& text);

}  // namespace wattmark
