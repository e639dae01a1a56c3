// Observations as files.
#pragma once

#include "exports/exporter.hpp"

namespace wattmark {

using Write = std::function<void(std::string_view)>;

/// For node_exporter's text collector: the latest readings of a run that is going, and the results
/// of one that has ended. Each flush gives `replace` the whole file.
std::unique_ptr<Outlet> make_prometheus_outlet(Write replace);

/// Quoted if need be, and marked so that a spreadsheet takes it for no formula.
std::string csv_cell(std::string_view text);

/// A row for each value. `append` gets whole rows, the heading first.
std::unique_ptr<Outlet> make_csv_outlet(Write append);

}  // namespace wattmark
