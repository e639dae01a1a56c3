// What `history` and `statement` print with --json.
#pragma once

#include "model/history.hpp"
#include "model/statement.hpp"

namespace wattmark {

std::string to_json(const RunHistory& history);
std::string to_json(const Statement& statement, const std::string& text);

}  // namespace wattmark
