// What `carbon regions` and `carbon plan` print for scripts.
#pragma once

#include <string>
#include <vector>

#include "model/forecast.hpp"
#include "model/schedule.hpp"

namespace wattmark {

std::string to_json(const std::vector<CarbonSource>& regions);

/// The winner's keys are at the top, and `ranking` has every schedule.
std::string to_json(const Ranking& ranking);

std::string to_json(const Forecast& forecast);
Forecast forecast_from_json(std::string_view text);

}  // namespace wattmark
