// llama-bench's Markdown, CSV, JSON and JSON lines. Its columns change, so all are read by name.

#include <cmath>
#include <map>

#include "formats/embedded_json.hpp"
#include "formats/pattern.hpp"
#include "formats/tool_output.hpp"
#include "model/error.hpp"
#include "text/csv.hpp"
#include "text/dates.hpp"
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

std::vector<Record> markdown_rows(std::string_view text) {
  std::vector<Record> rows;
  std::vector<std::string_view> headings;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.starts_with('|') || line.find_first_not_of("|-: ") == std::string_view::npos)
      continue;
    const std::vector<std::string_view> cells = split(line, '|');
    if (is_in("t/s", cells)) {
      headings = cells;
    } else if (!headings.empty()) {
      if (cells.size() != headings.size()) throw Error("a row of its table is cut short");
      check_result_count(rows.size());
      Record& row = rows.emplace_back(row_of(headings, cells));
      row.children.push_back({"avg_ts", find_in(row["t/s"].text, R"(^([\d.]+)(?:\s|$))").text()});
    }
  }
  return rows;
}

/// A spreadsheet may have rewritten the numbers. The rate must still agree with the time taken.
void restore_rate(Record& row, DecimalMark mark) {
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
    return;
  }
  throw Error("avg_ts '{}' is not the rate that avg_ns implies; a spreadsheet may have changed it",
              row["avg_ts"].text);
}

std::vector<Record> csv_rows(std::string_view text) {
  std::vector<Record> rows;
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
    } else if (!headings.empty() && line.find_first_not_of(",;\"") != std::string_view::npos) {
      split_cells(line, separator, cells);
      if (cells.size() < headings.size() && (cells.size() > 4 || line.starts_with('"')))
        throw Error("a row is cut short");
      if (cells.size() < headings.size()) continue;
      check_result_count(rows.size());
      restore_rate(rows.emplace_back(row_of(headings, cells)),
                   separator == ';' ? DecimalMark::comma : DecimalMark::point);
    }
  }
  return rows;
}

std::string test_name(const Record& row) {
  std::string name = row["test"].text;
  std::erase(name, ' ');
  if (!name.empty()) return name;
  std::vector<std::string> parts;
  if (row["n_prompt"].number() > 0.0) parts.push_back("pp" + row["n_prompt"].text);
  if (row["n_gen"].number() > 0.0) parts.push_back("tg" + row["n_gen"].text);
  return join(parts, "+") + (row["n_depth"].number() > 0.0 ? "@d" + row["n_depth"].text : "");
}

ToolResult describe(const Record& row, const std::string& build) {
  ToolResult result{.name = row.either("model_type", "model").text,
                    .benchmark = "llm",
                    .host = {.cpu_model = row["cpu_info"].text}};
  result.described.tool.version = row["build_number"] ? row["build_number"].text : build;
  result.set("model_type", result.name);
  result.set("model", find_in(row["model_filename"].text, R"(([^/\\]+)$)").text());
  result.set("backend", row.either("backends", "backend").text);
  result.set("gpu_layers", row.either("n_gpu_layers", "ngl").text);
  result.set("threads", row.either("n_threads", "threads").text);
  result.set("flash_attention", row.either("flash_attn", "fa").text);
  for (const char* name : {"n_batch", "n_ubatch", "type_k", "type_v"})
    result.set(name, row[name].text);
  result.described.claims_gpu =
      find_in(row.either("backends", "backend").text, "CUDA|ROCm|HIP|Vulkan|SYCL|OpenCL") &&
      row.either("n_gpu_layers", "ngl").text != "0";
  if (const auto stamp = parse_stamp(row["test_time"].text); stamp && stamp->offset)
    result.unix_start = stamp->wall_clock - *stamp->offset;
  return result;
}

ToolResults read_llama_bench(std::string_view text) {
  if (contains(text, "INSERT INTO"))
    throw Error("its SQL form is not read. Use -o json, csv or md");
  std::vector<Record> rows = find_in(text, R"re("(?:avg_ts|build_commit)"\s*:)re")
                                 ? json_objects_in(text, "\"avg_ts\"")
                                 : csv_rows(text);
  if (rows.empty()) rows = markdown_rows(text);
  check_result_count(rows.size());
  const std::string build = find_in(text, R"(^build: \w+ \((\d+)\))").text();
  ToolResults results;
  // A repeated test starts a new result, since a setting that is not recorded here has changed.
  std::map<Named<std::string>, size_t> latest;
  for (const Record& row : rows) {
    const std::string test = test_name(row);
    if (test.empty() || !row["avg_ts"].number()) throw Error("a row has no test or no rate");
    ToolResult blank = describe(row, build);
    const auto [entry, is_new] = latest.emplace(blank.described.parameters, results.size());
    if (!is_new && is_in(test, results[entry->second].described.headline))
      entry->second = results.size();
    if (entry->second == results.size()) results.push_back(std::move(blank));
    ToolResult& result = results[entry->second];
    result.add_headline(test, "token/s", Better::higher, row["avg_ts"].number());
    if (!result.metrics.empty()) result.metrics.back().samples = row["samples_ts"].numbers();
  }
  if (const Match error = find_in(text, R"(\berror: (failed to .*))"))
    results.push_back({.benchmark = "llm", .failure = error.text()});
  return results;
}

}  // namespace

const ToolReader kLlamaBenchReader{
    "llama-bench",
    R"((?i)\bavg_ts\b|"build_commit"|^\s*(\|.*)?\|\s*t/s\s*\||error: failed to load model)",
    read_llama_bench};

}  // namespace wattmark
