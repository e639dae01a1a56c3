#include "formats/llama_bench_rows.hpp"

#include <cmath>

#include "formats/embedded_json.hpp"
#include "formats/pattern.hpp"
#include "formats/tool_output.hpp"
#include "model/strf.hpp"
#include "text/csv.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

Record row_of(const std::vector<std::string_view>& headings,
              const std::vector<std::string_view>& cells) {
  Record row;
  for (size_t i = 0; i < headings.size(); ++i) {
    if (!headings[i].empty())
      row.children.push_back({lower_case(headings[i]), std::string(cells[i])});
  }
  return row;
}

bool is_table_rule(std::string_view line) {
  return line.starts_with('|') && line.find_first_not_of("|-: ") == std::string_view::npos;
}

/// People keep these tables in notes, among tables of their own.
LlamaRows markdown_rows(std::string_view text) {
  static const Pattern rate(R"(^([\d.]+)(?:\s|$))");
  static const Pattern test_and_rate(R"(\|\s*(?:pp|tg) ?\d[^|]*\|\s*[\d.]+ ±)");
  const std::vector<std::string_view> lines = split(text, '\n');
  LlamaRows found;
  std::vector<std::string_view> headings;
  bool is_foreign = true;
  for (size_t i = 0; i < lines.size(); ++i) {
    const size_t bar = lines[i].find('|');
    if (bar == std::string_view::npos || is_table_rule(lines[i])) continue;
    // Other text may come first on a row's line.
    const bool has_figure = static_cast<bool>(test_and_rate.first(lines[i]));
    if (bar > 0 && !has_figure) continue;
    const std::vector<std::string_view> cells = split(lines[i].substr(bar), '|');
    const bool is_over_rule = i + 1 < lines.size() && is_table_rule(lines[i + 1]);
    if (is_in("t/s", cells) || (is_over_rule && !has_figure)) {
      const auto names_test = [](std::string_view cell) { return lower_case(cell) == "test"; };
      is_foreign = !is_in("t/s", cells) || std::ranges::none_of(cells, names_test);
      headings = cells;
    } else if (is_foreign) {
      if (has_figure && (headings.empty() || cells.size() != headings.size()))
        found.left_out.push_back(strf("the row at line {} has no heading", i + 1));
    } else if (cells.size() != headings.size()) {
      found.left_out.push_back(strf(
          "the row at line {} {}", i + 1,
          has_figure && cells.back().empty() ? "has no heading that fits it" : "is cut short"));
    } else {
      Record& row = found.rows.emplace_back(LlamaRow{row_of(headings, cells), i + 1}).cells;
      row.children.push_back({"avg_ts", rate.first(row["t/s"].text).text()});
    }
    check_result_count(found.rows.size() + found.left_out.size());
  }
  return found;
}

/// A spreadsheet may have rewritten the numbers. The rate must still agree with the time taken.
bool restore_rate(Record& row, DecimalMark mark) {
  const auto number = [&](std::string_view name, DecimalMark as) {
    return parse_written_number(row[name].text, as);
  };
  const double tokens = number("n_prompt", mark).value_or(0) + number("n_gen", mark).value_or(0);
  const std::optional<double> nanoseconds = number("avg_ns", mark);
  for (const DecimalMark as : {mark, DecimalMark::point}) {
    const std::optional<double> rate = number("avg_ts", as);
    if (!rate ||
        (nanoseconds > 0.0 && std::abs(std::log2(*rate * *nanoseconds / 1e9 / tokens)) > 2))
      continue;
    for (Record& cell : row.children) {
      const bool is_count = cell.key == "n_prompt" || cell.key == "n_gen" || cell.key == "n_depth";
      if (is_count) cell.text = strf("{}", number(cell.key, mark).value_or(0));
      if (cell.key == "avg_ts") cell.text = strf("{}", *rate);
    }
    return true;
  }
  return false;
}

LlamaRows csv_rows(std::string_view text) {
  LlamaRows found;
  std::string heading_line;
  std::vector<std::string_view> headings;
  std::vector<std::string_view> cells;
  char separator = ',';
  CsvReader reader(LineReader(bytes_of(text), text.size()));
  while (const std::optional<std::string_view> next = reader.next()) {
    const std::string_view line = trim(*next);
    if (contains(lower_case(line), "avg_ts")) {
      separator = guess_separator(line);
      heading_line = line;
      split_cells(heading_line, separator, headings);
      while (!headings.empty() && headings.back().empty()) headings.pop_back();
      continue;
    }
    if (headings.empty() || line.find_first_not_of(",;\"") == std::string_view::npos) continue;
    check_result_count(found.rows.size() + found.left_out.size());
    split_cells(line, separator, cells);
    if (cells.size() < headings.size()) {
      if (cells.size() > 4 || line.starts_with('"'))
        found.left_out.push_back(strf("the row at line {} is cut short", reader.number()));
      continue;
    }
    Record row = row_of(headings, cells);
    if (restore_rate(row, separator == ';' ? DecimalMark::comma : DecimalMark::point)) {
      found.rows.push_back({std::move(row), reader.number()});
    } else {
      found.left_out.push_back(
          strf("avg_ts '{}' at line {} is not the rate that avg_ns implies; a spreadsheet may have "
               "changed it",
               row["avg_ts"].text, reader.number()));
    }
  }
  return found;
}

LlamaRows json_rows(std::string_view text) {
  LlamaRows found;
  size_t line = 1;
  const char* counted_to = text.data();
  for (EmbeddedJson& json : find_json(text, "\"avg_ts\"")) {
    line += static_cast<size_t>(std::count(counted_to, json.text.data(), '\n'));
    counted_to = json.text.data();
    if (json.damage.empty()) {
      found.rows.push_back({std::move(json.record), line});
    } else {
      found.left_out.push_back(json.damage);
    }
    check_result_count(found.rows.size());
  }
  return found;
}

}  // namespace

LlamaRows read_llama_rows(std::string_view text) {
  LlamaRows found =
      find_in(text, R"re("(?:avg_ts|build_commit)"\s*:)re") ? json_rows(text) : csv_rows(text);
  if (!found.rows.empty()) return found;
  LlamaRows table = markdown_rows(text);
  return table.rows.empty() && !found.left_out.empty() ? found : table;
}

}  // namespace wattmark
