// The figure is the bus bandwidth at the largest size, out of place. The tool's own average is over
// all sizes, and the small ones measure latency.

#include "formats/pattern.hpp"
#include "formats/record.hpp"
#include "formats/tool_output.hpp"
#include "model/error.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

const char* const kWrong = "nccl-tests found wrong values in its results";

struct Largest {
  double size = -1;
  std::optional<double> bandwidth;

  void offer(std::optional<double> bytes, std::optional<double> gigabytes_per_second) {
    if (bytes > size && gigabytes_per_second) *this = {*bytes, gigabytes_per_second};
  }
  void add_to(ToolResult& result) const {
    if (bandwidth) result.set("max_size", strf("{:.0f}", size));
    result.add_headline("bus_bandwidth", "B/s", Better::higher, bandwidth, 1e9);
  }
};

ToolResult read_table(std::string_view text, std::string_view whole) {
  ToolResult result{.benchmark = "nccl",
                    .failure = find_in(text, R"((Test (?:NCCL|CUDA) failure.*))").text()};
  result.described.tool.version = find_in(whole, R"(nccl-tests version (\S+))").text();
  result.set("nccl", find_in(whole, R"(NCCL version ([\d.]+))").text());
  const size_t ranks = Pattern(R"(^#\s+Rank\s+\d+)").all(text).size();
  if (ranks > 0) result.set("ranks", std::to_string(ranks));
  if (find_in(text, "Out of bounds values.*FAILED")) result.failure = kWrong;
  if (!result.failure.empty()) return result;
  const Match header = find_in(text, R"(^\s*#?\s*((?:size|bytes)\s.*busbw.*))");
  if (!header || !find_in(text, "Out of bounds values|Avg bus bandwidth"))
    throw Error("it is cut short, before its table ends");

  const std::vector<std::string_view> headings = words_of(header.groups[1]);
  const size_t column = std::find(headings.begin(), headings.end(), "busbw") - headings.begin();
  Largest largest;
  for (const Match& line : Pattern(R"(^\s*\d+\s+\d+\s+[a-z].*)").all(text)) {
    const std::vector<std::string_view> cells = words_of(line.groups[0]);
    // Collectives that reduce nothing leave that cell blank.
    const size_t blank = headings.size() - std::min(headings.size(), cells.size());
    if (blank > 2 || blank > column || column - blank >= cells.size() ||
        (blank > 0 && !parse_number(cells[3]))) {
      throw Error("the row for {} bytes is broken", cells[0]);
    }
    if (!parse_number(cells[column - blank]))
      throw Error("the row for {} bytes is broken", cells[0]);
    largest.offer(parse_number(cells[0]), parse_number(cells[column - blank]));
  }
  largest.add_to(result);
  return result;
}

ToolResults read(std::string_view text) {
  ToolResults results;
  if (contains(text, "\"bus_bw\"")) {
    for (const Record& file : json_objects_in(text, "\"bus_bw\"")) {
      ToolResult& result = results.emplace_back(ToolResult{.benchmark = "nccl"});
      Largest largest;
      for (const Record& row : file["results"].children) {
        largest.offer(row["size"].number(), row["out_of_place"]["bus_bw"].number());
        if (row["out_of_place"]["nwrong"].number() > 0.0 ||
            row["in_place"]["nwrong"].number() > 0.0)
          result.failure = kWrong;
      }
      largest.add_to(result);
    }
    return results;
  }
  std::vector<std::string_view> runs = Pattern(R"(^\s*# nThread \d)").sections(text);
  if (runs.empty()) runs = Pattern(R"(^.*\bbusbw\b)").sections(text);
  if (runs.empty()) runs = {text};
  for (const std::string_view run : runs) results.push_back(read_table(run, text));
  return results;
}

}  // namespace

ToolReader nccl_tests_reader() {
  return {"nccl-tests", R"(algbw\s+busbw|"bus_bw"|^\s*# nThread \d+ nGpus)", read};
}

}  // namespace wattmark
