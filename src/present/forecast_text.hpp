#pragma once

#include "model/forecast.hpp"
#include "present/style.hpp"

namespace wattmark {

std::string forecast_text(const Forecast& forecast, const Style& style);

}  // namespace wattmark
