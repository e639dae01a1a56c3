// HPL from netlib, hpcc, Intel and NVIDIA, Intel's LINPACK, and HPL-MxP. A rate counts only with a
// residual check that passed.

#include "formats/pattern.hpp"
#include "formats/tool_output.hpp"
#include "model/strf.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

const char* const kResidual = R"(^\s*\|\|Ax-b\|\|.*=\s*(\S+?)\s*\.{3,}\s*(PASSED|FAILED))";
const char* const kResidualFailed = "HPL's answer failed its residual check";

void check_residual(std::string_view text, ToolResult& result) {
  static const Pattern residual(kResidual);
  const std::vector<Match> checks = residual.all(text);
  if (checks.empty()) {
    result.mark_unreadable(
        "a rate has no residual check after it: it is cut short, or the check was off");
    return;
  }
  for (const Match& check : checks) {
    if (check.text(2) == "FAILED") result.failure = strf("{} ({})", kResidualFailed, check.text());
  }
  result.add("residual", "", Better::neither, checks[0].number());
}

void set_shape(const Match& match, ToolResult& result) {
  size_t group = 0;
  for (const char* name : {"n", "block_size", "p", "q"}) result.set(name, match.text(++group));
}

void read_solves(std::string_view text, ToolOutput& output) {
  static const Pattern row(
      R"(^\s*(?:HPL_AI\s+)?W[RC]\d\w*\s+(\d+)\s+(\d+)\s+(\d+)\s+(\d+)\s+([\d.]+)\s+([\d.eE+-]+))");
  static const Pattern heading(R"(^\s*T/V\s+N\s+NB)");
  static const Pattern residual(kResidual);
  for (const std::string_view section : row.sections(text)) {
    const Match match = row.first(section);
    ToolResult& result =
        output.add({.benchmark = contains(match.groups[0], "HPL_AI") ? "hpl-mxp" : "hpl"});
    set_shape(match, result);
    result.add_headline("flops", "FLOP/s", Better::higher, match.number(6), 1e9);
    result.add("solve_time", "s", Better::lower, match.number(5));
    // A check under the next heading is of another solve.
    const Match next = heading.first(section);
    check_residual(next ? section.substr(0, next.groups[0].data() - section.data()) : section,
                   result);
  }
  const std::vector<std::string_view> tables = heading.sections(text);
  for (const std::string_view& table : tables) {
    if (!row.first(table) && (&table == &tables.back() || residual.first(table)))
      output.left_out.emplace_back("a solve's row is cut short or damaged");
  }
}

ToolOutput read_hpl(std::string_view text) {
  ToolOutput output;
  read_solves(text, output);
  ToolResults& results = output.results;
  const bool is_mixed = results.empty() && find_in(text, "HPL[- ]MxP");
  for (const std::string_view section :
       is_mixed ? Pattern(kResidual).sections(text) : std::vector<std::string_view>()) {
    ToolResult& result = output.add({.benchmark = "hpl-mxp"});
    set_shape(find_in(section, R"(\bN = (\d+), NB = (\d+), NPROW = (\d+), NPCOL = (\d+))"), result);
    result.add_headline("flops", "FLOP/s", Better::higher,
                        find_in(section, R"(^\s*GFLOPS = ([\d.eE+-]+),)").number(), 1e9);
    check_residual(section, result);
  }
  for (const Match& match :
       Pattern(R"(^(\d+)\s+\d+\s+\d+\s+([\d.]+)\s+([\d.]+)\s+\S+\s+(\S+)\s+(pass|FAIL))")
           .all(text)) {
    ToolResult& result =
        output.add({.benchmark = "hpl", .failure = match.text(5) == "pass" ? "" : kResidualFailed});
    result.set("n", match.text());
    result.add_headline("flops", "FLOP/s", Better::higher, match.number(3), 1e9);
    result.add("solve_time", "s", Better::lower, match.number(2));
    result.add("residual", "", Better::neither, match.number(4));
  }
  if (const Match error = find_in(text, R"(HPL ERROR.*\n(?:>>> (.*) <<<)?)");
      error && results.empty()) {
    results.push_back(
        {.benchmark = "hpl", .failure = "HPL stopped with an error. " + error.text()});
  }
  Match tool = find_in(text, R"(^(HPL(?:-MxP)?-NVIDIA) (\S+))");
  if (!tool) tool = find_in(text, R"(^(HPL)inpack (\d\S*))");
  for (ToolResult& result : results) result.described.tool = {tool.text(), tool.text(2)};
  return output;
}

}  // namespace

const ToolReader kHplReader{
    "HPL",
    R"(^\s*T/V\s+N\s+NB|^HPLinpack \d|HPL[- ]MxP[- ](NVIDIA|Result)|^Size\s+LDA\s+Align|^HPL ERROR)",
    read_hpl};

}  // namespace wattmark
