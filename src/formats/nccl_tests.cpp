// The figure is the bus bandwidth at the largest size, out of place. The tool's own average is over
// all sizes, and the small ones measure latency.

#include <cmath>

#include "formats/embedded_json.hpp"
#include "formats/pattern.hpp"
#include "formats/tool_output.hpp"
#include "model/error.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

const char* const kWrongValues = "nccl-tests found wrong values in its results";

struct SizeRow {
  std::optional<double> size;
  std::string type;
  std::optional<double> algorithm_bandwidth;
  std::optional<double> bus_bandwidth;
};

/// Of several types at one size, the tool's default is taken.
void add_largest(const std::vector<SizeRow>& rows, size_t ranks, ToolResult& result) {
  const auto largest = std::ranges::max_element(rows, [](const SizeRow& a, const SizeRow& b) {
    return std::pair(a.size.value_or(0), a.type == "float") <
           std::pair(b.size.value_or(0), b.type == "float");
  });
  if (largest == rows.end()) return;
  result.set("max_size", strf("{:.0f}", largest->size.value_or(0)));
  result.set("type", largest->type);
  result.add_headline("bus_bandwidth", "B/s", Better::higher, largest->bus_bandwidth, 1e9);
  // Old versions do not name the collective. Only all-reduce has this ratio of its two bandwidths.
  if (ranks < 2 || !(largest->algorithm_bandwidth > 1.0)) return;
  const double ratio = largest->bus_bandwidth.value_or(0) / *largest->algorithm_bandwidth;
  if (std::abs(ratio - 2 * (1 - 1 / static_cast<double>(ranks))) > 0.05)
    result.benchmark = "nccl-other";
}

ToolResult read_table(std::string_view text, std::string_view whole) {
  ToolResult result{.benchmark = "nccl",
                    .failure = find_in(text, R"((Test (?:NCCL|CUDA) failure.*))").text()};
  result.described.tool.version = find_in(whole, R"(nccl-tests version (\S+))").text();
  result.set("nccl", find_in(whole, R"(NCCL version ([\d.]+))").text());
  const size_t ranks = Pattern(R"(#\s+Rank\s+\d+)").all(text).size();
  if (ranks > 0) result.set("ranks", std::to_string(ranks));
  if (find_in(text, "Out of bounds values.*FAILED")) result.failure = kWrongValues;
  if (!result.failure.empty()) return result;
  const Match header = find_in(text, R"(\b((?:size|bytes)[ \t].*busbw.*))");
  if (!header || !find_in(text, "Out of bounds values|Avg bus bandwidth"))
    throw Error("it is cut short, before its table ends");

  const std::vector<std::string_view> headings = words_of(header.groups[1]);
  const size_t column = std::find(headings.begin(), headings.end(), "busbw") - headings.begin();
  // A launcher's label or another rank's log may come first on the line.
  const Pattern row(
      R"((?:^|[ \t:])(\d+[ \t]+\d+[ \t]+(?:u?int\d+|half|b?float\d*|double|f8e\w+)[ \t].*))");
  std::vector<SizeRow> rows;
  for (const Match& line : row.all(text)) {
    const std::vector<std::string_view> cells = words_of(line.groups[1]);
    // Collectives that reduce nothing leave that cell blank.
    const size_t blank = headings.size() - std::min(headings.size(), cells.size());
    const bool fits = blank <= 2 && blank < column && column - blank < cells.size();
    if (!fits || (blank > 0 && !parse_number(cells[3])) || !parse_number(cells[column - blank])) {
      throw Error("the row for {} bytes is broken", cells[0]);
    }
    rows.push_back({parse_number(cells[0]), std::string(cells[2]),
                    parse_number(cells[column - blank - 1]), parse_number(cells[column - blank])});
  }
  add_largest(rows, ranks, result);
  const std::string_view up_to_table = whole.substr(0, header.groups[0].data() - whole.data());
  const std::vector<Match> named =
      Pattern(R"(Collective test starting: (\w+?)(?:_perf)?\b)").all(up_to_table);
  if (!named.empty())
    result.benchmark = named.back().text() == "all_reduce" ? "nccl" : "nccl-" + named.back().text();
  return result;
}

ToolResults read_nccl_tests(std::string_view text) {
  ToolResults results;
  if (contains(text, "\"bus_bw\"")) {
    for (const Record& file : json_objects_in(text, "\"bus_bw\"")) {
      ToolResult& result = results.emplace_back(ToolResult{.benchmark = "nccl"});
      std::vector<SizeRow> rows;
      for (const Record& row : file["results"].children) {
        rows.push_back(
            {row["size"].number(), row["type"].text, {}, row["out_of_place"]["bus_bw"].number()});
        if (row["out_of_place"]["nwrong"].number() > 0.0 ||
            row["in_place"]["nwrong"].number() > 0.0)
          result.failure = kWrongValues;
      }
      add_largest(rows, 0, result);
    }
    return results;
  }
  std::vector<std::string_view> runs = Pattern(R"(# nThread \d)").sections(text);
  if (runs.empty()) runs = Pattern(R"(^.*\bbusbw\b)").sections(text);
  if (runs.size() < 2) runs = {text};
  for (const std::string_view run : runs) results.push_back(read_table(run, text));
  return results;
}

}  // namespace

const ToolReader kNcclTestsReader{"nccl-tests", R"(algbw\s+busbw|"bus_bw"|^\s*# nThread \d+ nGpus)",
                                  read_nccl_tests};

}  // namespace wattmark
