// A project's page: its statement, and where the energy went.
#pragma once

#include "model/statement.hpp"
#include "report/document.hpp"

namespace wattmark {

Document page_of_project(const std::string& title, const SetSummary& set,
                         const Statement& statement);

/// The statement, and the energy by month if there are several, for a set's page.
void add_footprint(const SetSummary& set, const Statement& statement, Document& page);

}  // namespace wattmark
