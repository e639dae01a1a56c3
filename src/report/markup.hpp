#pragma once

#include <string>
#include <string_view>

#include "report/document.hpp"

namespace wattmark {

/// For HTML and XML, between tags or inside quotes.
std::string as_markup(std::string_view text);

/// A round number that divides an axis of that length into at most five parts.
double tick_step(double length);

std::string html_of(const Bars& bars);
std::string html_of(const Scatter& scatter);
std::string html_of(const Plot& plot);
std::string html_of(const HeatMap& map);
/// An empty element with their data, from which charts.js draws them.
std::string html_of(const Timelines& timelines);

/// A test case for each check. A regression is a failure, an incomparable check is an error, and an
/// inconclusive one is skipped.
std::string to_junit(const GateResult& result);

}  // namespace wattmark
