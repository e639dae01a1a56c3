#pragma once

#include "cli/settings.hpp"
#include "model/forecast.hpp"

namespace wattmark {

/// The forecast that --phase and --count ask for.
Forecast forecast_for(const std::string& path, const Settings& settings);

}  // namespace wattmark
