// A history: what changed and when, a table of its points, and on a page a chart of each series.
#pragma once

#include "model/history.hpp"
#include "report/document.hpp"

namespace wattmark {

/// `shows_all` lists every point of a long series. On a terminal the findings come last.
Document document_of(const RunHistory& history, const std::string& title, bool shows_all,
                     bool is_page);

/// The findings and the charts alone, for a set's page.
void add_trends(const RunHistory& history, Document& page);

/// The series' points, the levels and slopes that were fitted, and its steps.
Plot plot_of(const HistorySeries& series);

/// "wall_time", or "events_per_second of cpu on node07".
std::string name_of(const HistorySeries& series);

}  // namespace wattmark
