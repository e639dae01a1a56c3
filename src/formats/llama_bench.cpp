// llama-bench's tests, gathered into one result for each model and configuration. Its columns
// change, so all are read by name.

#include <map>
#include <set>

#include "formats/llama_bench_rows.hpp"
#include "formats/pattern.hpp"
#include "formats/tool_output.hpp"
#include "model/error.hpp"
#include "text/dates.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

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

/// What ends a table, or starts another.
struct TableEdge {
  size_t line = 0;
  std::string build;  ///< From the last line of a run that finished.
  std::string crash;  ///< What a run that did not finish, or its shell, said.
};

std::vector<TableEdge> table_edges(std::string_view text) {
  static const Pattern edge(
      R"(^build: \w+ \((\d+)\)|^\]|\|\s*t/s\s*\||^build_commit\b|)"
      R"((?:^|: |\d )((?:CUDA|ROCm|HIP|MUSA) error: .*|GGML_ASSERT.*|terminate called.*|)"
      R"(^\S+\.(?:c|cpp|cu|cuh|h):\d+: .*|)"
      R"((?:Aborted|Killed|Segmentation fault|Bus error|Illegal instruction)(?: +\(core dumped\).*|  .*| *$))|)"
      R"(^(\^C)|(CANCELLED AT [^*\n]*[^*\s]))");
  std::vector<TableEdge> edges;
  size_t line = 1;
  const char* counted_to = text.data();
  for (const Match& match : edge.all(text)) {
    line += static_cast<size_t>(std::count(counted_to, match.groups[0].data(), '\n'));
    counted_to = match.groups[0].data();
    edges.push_back({line, match.text(1), match.text(2) + match.text(3) + match.text(4)});
  }
  return edges;
}

/// llama-bench tests a configuration's prompts first, so a crash after one of those has cost it
/// its other tests. After any other test, the crash may be the next configuration's.
void note_crash(const std::string& crash, const std::string& test, ToolResult& result) {
  const std::string fact =
      strf("llama-bench did not finish: after {} it ended with '{}'. Any later tests are missing.",
           test, crash);
  if (contains(test, "tg")) {
    result.warn(code::kPartUnreadable, fact);
  } else {
    result.fail_part_way(code::kPartUnreadable, fact);
  }
}

/// The cells that say how a test was set up, and not what it was or what it measured.
std::map<std::string, std::string> settings_in(const Record& row, const std::string& build) {
  static const Pattern other(
      R"(\A(test|t/s|test_time|(avg|stddev|samples)_..|n_(prompt|gen|depth)|params|model_(size|n_params)|[cg]pu_info|build_\w+)\z)");
  std::map<std::string, std::string> settings{{"build", build}};
  for (const Record& cell : row.children) {
    if (!other.first(cell.key)) settings[cell.key] = cell.text;
  }
  return settings;
}

/// Adds to the names of one model's results the settings that differ among them.
void name_by_settings(const std::vector<std::map<std::string, std::string>>& settings,
                      ToolResults& results) {
  std::map<std::string, std::vector<size_t>> by_model;
  for (size_t i = 0; i < settings.size(); ++i) by_model[results[i].name].push_back(i);
  for (const auto& [model, members] : by_model) {
    std::map<std::string_view, std::map<std::string_view, size_t>> counts;
    for (const size_t i : members) {
      for (const auto& [key, value] : settings[i]) ++counts[key][value];
    }
    for (const size_t i : members) {
      for (const auto& [key, value] : settings[i]) {
        if (value.empty() || counts[key][value] == members.size()) continue;
        const size_t folder = key == "model_filename" ? value.find_last_of("/\\") + 1 : 0;
        results[i].name +=
            strf("{}{}={}", results[i].name.empty() ? "" : " ", key, value.substr(folder));
      }
    }
  }
}

ToolOutput read_llama_bench(std::string_view text) {
  if (contains(text, "INSERT INTO"))
    throw Error("its SQL form is not read. Use -o json, csv or md");
  LlamaRows found = read_llama_rows(text);
  const std::vector<TableEdge> edges = table_edges(text);
  const auto has_build = [](const TableEdge& edge) { return !edge.build.empty(); };
  const auto first_build = std::ranges::find_if(edges, has_build);
  ToolOutput output{.left_out = std::move(found.left_out)};
  ToolResults& results = output.results;
  std::vector<std::map<std::string, std::string>> settings;
  std::string build = first_build != edges.end() ? first_build->build : "";
  // A repeated test starts a new result, since a setting that is not recorded here has changed.
  std::map<Named<std::string>, size_t> latest;
  for (const LlamaRow& each : found.rows) {
    const Record& row = each.cells;
    const std::string test = test_name(row);
    if (test.empty() || !row["avg_ts"].number()) {
      output.left_out.push_back(strf("the row at line {} has no test or no rate", each.line));
      continue;
    }
    const auto end = std::ranges::upper_bound(edges, each.line, {}, &TableEdge::line);
    if (end != edges.end() && has_build(*end)) build = end->build;
    ToolResult blank = describe(row, build);
    const auto [entry, is_new] = latest.emplace(blank.described.parameters, results.size());
    if (!is_new && is_in(test, results[entry->second].described.headline))
      entry->second = results.size();
    if (entry->second == results.size()) {
      settings.push_back(settings_in(row, blank.described.tool.version));
      output.add(std::move(blank));
    }
    ToolResult& result = results[entry->second];
    result.add_headline(test, "token/s", Better::higher, row["avg_ts"].number());
    if (!result.metrics.empty()) result.metrics.back().samples = row["samples_ts"].numbers();
    if (end != edges.end() && !end->crash.empty() &&
        (&each == &found.rows.back() || (&each)[1].line > end->line))
      note_crash(end->crash, test, result);
  }
  name_by_settings(settings, results);
  if (const Match error = find_in(text, R"(\berror: (failed to .*))")) {
    output.add({.benchmark = "llm", .failure = error.text()});
  } else if (results.empty() && !edges.empty() && !edges.back().crash.empty()) {
    output.add({.benchmark = "llm", .failure = edges.back().crash});
  }
  return output;
}

}  // namespace

const ToolReader kLlamaBenchReader{
    "llama-bench",
    R"((?i)\bavg_ts\b|"build_commit"|^\s*(\|.*)?\|\s*t/s\s*\||error: failed to load model)",
    read_llama_bench};

}  // namespace wattmark
