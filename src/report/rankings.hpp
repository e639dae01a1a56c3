// A sweep's ranking, as a table, a chart and a sentence.
#pragma once

#include "model/sweep.hpp"
#include "report/document.hpp"

namespace wattmark {

/// On a page the conclusion comes first. On a terminal it comes last, next to the prompt.
void add_ranking(const SettingRanking& ranking, const Style& style, bool is_page,
                 Document& document);

/// Time against energy, with the front marked. `numbers` has the label of each setting's dot.
void add_front(const SettingRanking& ranking, const std::vector<std::string>& numbers,
               Document& page);

Document document_of(const SweepResult& sweep, const Style& terminal, bool is_page);

}  // namespace wattmark
