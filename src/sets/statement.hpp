// From a set's totals to the paragraph that states them.
#pragma once

#include "model/statement.hpp"

namespace wattmark {

/// Throws if no run has an energy.
Statement statement_of(const SetSummary& set);

enum class StatementStyle { text, latex, model_card };

/// Throws if a model card is asked for and there is no carbon to put in it.
std::string in_style(const Statement& statement, StatementStyle style);

}  // namespace wattmark
