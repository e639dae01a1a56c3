// The figure is the bus bandwidth at the largest size, out of place. The tool's own average is over
// all sizes, and the small ones measure latency.

#include <numeric>
#include <utility>

#include "formats/embedded_json.hpp"
#include "formats/nccl_table.hpp"
#include "formats/pattern.hpp"
#include "formats/tool_output.hpp"
#include "model/strf.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

const char* const kWrongValues = "nccl-tests found wrong values in its results";
const char* const kTableCutShort = "it is cut short, before its table ends";

std::string benchmark_of(std::string_view collective) {
  return collective == "all_reduce" ? "nccl" : strf("nccl-{}", collective);
}

/// Of several types at one size, the tool's default is taken. Returns that row, if there is any.
const NcclRow* add_largest(const std::vector<NcclRow>& rows, ToolResult& result) {
  const auto largest = std::ranges::max_element(
      rows, {}, [](const NcclRow& row) { return std::pair(row.size, row.type == "float"); });
  if (largest == rows.end()) return nullptr;
  result.set("max_size", strf("{:.0f}", largest->size));
  result.set("type", largest->type);
  // --run_cycles prints the whole table again and again.
  std::vector<double> rates;
  for (const NcclRow& row : rows) {
    if (row.size == largest->size && row.type == largest->type &&
        row.operation == largest->operation && row.root == largest->root && row.bus_bandwidth)
      rates.push_back(*row.bus_bandwidth * 1e9);
  }
  if (rates.empty()) return nullptr;
  result.add_headline(
      "bus_bandwidth", "B/s", Better::higher,
      std::accumulate(rates.begin(), rates.end(), 0.0) / static_cast<double>(rates.size()));
  if (!result.metrics.empty() && rates.size() > 1) result.metrics.back().samples = rates;
  return &*largest;
}

/// `hint` is a program that is mentioned before the table, as a pasted command is.
std::string benchmark_that_fits(const NcclRow& row, size_t ranks, std::string_view hint) {
  const std::vector<std::string_view> fits = collectives_that_fit(row, ranks);
  if (is_in(hint, fits)) return benchmark_of(hint);
  if (fits.size() == 1 || is_in("all_reduce", fits)) return benchmark_of(fits[0]);
  return fits.size() == 2 ? strf("nccl-{}-or-{}", fits[0], fits[1]) : "nccl-other";
}

std::string_view last_program_in(std::string_view text) {
  static const Pattern program(R"(([a-z_]+)_perf)");
  const std::vector<Match> all = program.all(text);
  return all.empty() ? "" : all.back().groups[1];
}

/// A test starts at the first of the lines that come before a table, or at a second table.
std::vector<std::string_view> nccl_tests_in(std::string_view text) {
  static const Pattern landmark(
      R"((nccl-tests version )|(Collective test starting)|(nThread \d+ nGpus|# nThread \d)|\b((?:size|bytes)[ \t].*busbw))");
  std::vector<std::string_view> tests{text};
  size_t previous = 0;
  for (const Match& match : landmark.all(text)) {
    size_t stage = 1;
    while (match.groups[stage].empty()) ++stage;
    if (stage <= std::exchange(previous, stage)) {
      check_result_count(tests.size());
      const std::string_view rest = text.substr(match.groups[0].data() - text.data());
      tests.back().remove_suffix(rest.size());
      tests.push_back(rest);
    }
  }
  return tests;
}

class NcclTextReader {
 public:
  explicit NcclTextReader(std::string_view text) {
    version_ = version_pattern_.first(text).text();
    library_ = library_pattern_.first(text).text();
    for (const std::string_view test : nccl_tests_in(text)) read_test(test);
  }

  ToolOutput output;

 private:
  void read_test(std::string_view text) {
    static const Pattern heading(R"(\b(?:size|bytes)[ \t].*busbw)");
    static const Pattern footer("Out of bounds values|Avg bus bandwidth");
    static const Pattern out_of_bounds(R"(Out of bounds values\s*:)");
    static const Pattern rank(R"(#\s+Rank\s+\d+|^\s*Rank\s+\d+ (?:Group|Pid))");
    const Match head = heading.first(text);
    const size_t begin = head ? head.groups[0].data() - text.data() : text.size();
    const Match foot = footer.first(text, begin);
    const size_t end = foot ? foot.groups[0].data() - text.data() : text.size();
    std::string_view hint = std::exchange(next_hint_, last_program_in(text.substr(end)));
    if (const std::string_view own = last_program_in(text.substr(0, begin)); !own.empty())
      hint = own;

    const std::string name =
        find_in(text, R"(Collective test starting: (\w+?)(?:_perf\w*)?\b)").text();
    const size_t ranks = rank.all(text).size();
    ToolResult& result = output.add(describe(text, ranks));
    const NcclTable table = read_nccl_table(text.substr(begin, end - begin));
    const NcclRow* largest = add_largest(table.rows, result);
    if (!name.empty()) {
      result.benchmark = benchmark_of(name);
    } else if (largest != nullptr) {
      result.benchmark = benchmark_that_fits(*largest, ranks, hint);
    } else if (!hint.empty()) {
      result.benchmark = benchmark_of(hint);
    }
    if (!result.failure.empty()) return;
    if (!foot) return result.mark_unreadable(kTableCutShort);
    if (out_of_bounds.all(text).size() > 1) return mark_as_mixed();
    if (table.broken_rows.empty()) return;
    const std::string broken = table.broken_rows.back() + " is broken";
    if (largest == nullptr) return result.mark_unreadable(broken);
    output.left_out.push_back(
        strf("{}, and {}'s figure is for {:.0f} bytes", broken, result.benchmark, largest->size));
  }

  /// The last test has the ends of those before it, which therefore seemed to be cut short.
  void mark_as_mixed() {
    const std::string why =
        "the tables of several tests are mixed, as when mpirun starts a build without MPI=1";
    output.results.back().mark_unreadable(why);
    for (auto test = output.results.rbegin() + 1;
         test != output.results.rend() && test->failure == kTableCutShort; ++test)
      test->failure = why;
  }

  ToolResult describe(std::string_view text, size_t ranks) {
    static const Pattern failure(R"((Test (?:NCCL |CUDA )?failure.*|Test timeout.*))");
    static const Pattern wrong_values("Out of bounds values.*FAILED");
    if (const Match match = version_pattern_.first(text)) version_ = match.text();
    if (const Match match = library_pattern_.first(text)) library_ = match.text();
    ToolResult result{.benchmark = "nccl", .failure = failure.first(text).text()};
    result.described.tool.version = version_;
    result.set("nccl", library_);
    if (ranks > 0) result.set("ranks", std::to_string(ranks));
    if (wrong_values.first(text)) result.failure = kWrongValues;
    return result;
  }

  const Pattern version_pattern_{R"(nccl-tests version (\S+))"};
  const Pattern library_pattern_{R"(NCCL version ([\d.]+))"};
  std::string version_;
  std::string library_;
  std::string_view next_hint_;
};

ToolResult read_nccl_json(const Record& file) {
  ToolResult result{.benchmark = "nccl"};
  std::vector<NcclRow> rows;
  for (const Record& row : file["results"].children) {
    const Record& rates = row["out_of_place"];
    rows.push_back({row["size"].number().value_or(0), row["type"].text,
                    row["redop"].text == "none" ? "" : row["redop"].text, row["root"].number(),
                    rates["alg_bw"].number(), rates["bus_bw"].number()});
    if (rates["nwrong"].number() > 0.0 || row["in_place"]["nwrong"].number() > 0.0)
      result.failure = kWrongValues;
  }
  for (const Record& error : file["errors"].children) {
    if (!error.text.empty()) result.failure = error.text;
  }
  const NcclRow* largest = add_largest(rows, result);
  const std::vector<Record>& arguments = file["args"].children;
  if (const auto program = arguments.empty() ? "" : last_program_in(arguments[0].text);
      !program.empty()) {
    result.benchmark = benchmark_of(program);
  } else if (largest != nullptr && file["results"].children[0]["redop"]) {
    result.benchmark = benchmark_that_fits(*largest, 0, "");
  }
  return result;
}

ToolOutput read_nccl_tests(std::string_view text) {
  if (!contains(text, "\"bus_bw\"")) return NcclTextReader(text).output;
  ToolOutput output;
  for (const auto& [file, json, damage] : find_json(text, "\"bus_bw\"", {"results"})) {
    ToolResult& result = output.add(read_nccl_json(file));
    if (!damage.empty()) result.mark_unreadable(damage);
  }
  return output;
}

}  // namespace

const ToolReader kNcclTestsReader{"nccl-tests", R"(algbw\s+busbw|"bus_bw"|^\s*# nThread \d+ nGpus)",
                                  read_nccl_tests};

}  // namespace wattmark
