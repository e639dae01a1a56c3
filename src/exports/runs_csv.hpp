// A set as one table, for pandas or a spreadsheet. docs/list.md describes the columns.
#pragma once

#include <string>

#include "model/summary.hpp"

namespace wattmark {

/// A row for each run.
std::string runs_as_csv(const SetSummary& set);

}  // namespace wattmark
