// llama-bench's Markdown, CSV, JSON and JSON lines, as rows with the keys of its JSON or its table.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/record.hpp"

namespace wattmark {

struct LlamaRow {
  Record cells;     ///< The rate is always under "avg_ts".
  size_t line = 0;  ///< Where it starts, from 1.
};

struct LlamaRows {
  std::vector<LlamaRow> rows;
  std::vector<std::string> left_out;  ///< Why, for each row that cannot be read.
};

LlamaRows read_llama_rows(std::string_view text);

}  // namespace wattmark
