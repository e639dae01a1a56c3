#pragma once

#include <string>
#include <vector>

#include "model/schedule.hpp"
#include "present/style.hpp"

namespace wattmark {

/// Such as "London; generation only; forecast".
std::string source_in_words(const CarbonSource& source);

/// A row for each slot that a run was charged by.
std::string slots_text(const Summary& run, const Style& style);

std::string regions_text(const std::vector<CarbonSource>& sources, bool lists_other_forms,
                         const Style& style);

/// The winner in full, and then the ranking if there is one.
std::string ranking_text(const Ranking& ranking, const Style& style);

}  // namespace wattmark
