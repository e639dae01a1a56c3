#pragma once

#include <string>
#include <string_view>

#include "report/document.hpp"

namespace wattmark {

/// For HTML and XML, between tags or inside quotes.
std::string as_markup(std::string_view text);

std::string bars_html(const Bars& bars);
std::string scatter_html(const Scatter& scatter);
std::string heat_map_html(const HeatMap& map);
/// A place for them, and their data, which charts.js draws.
std::string timelines_html(const Timelines& timelines);

/// A test case for each check. A regression is a failure, what is incomparable an error, and what
/// is inconclusive is skipped.
std::string to_junit(const GateResult& result);

}  // namespace wattmark
