// The saved output of benchmark tools, recognised by content and read by meaning.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/event.hpp"

namespace wattmark {

/// One job, model or command.
struct ToolResult {
  std::string name;
  std::string benchmark;  ///< The catalogue's name for its kind, if it has one.
  Described described;
  std::vector<Reported> metrics;
  Diagnostics diagnostics;
  std::string failure;  ///< Why the tool's figures are no result.
  Host host;
  std::vector<GpuFacts> gpus;
  std::optional<Seconds> unix_start;
  std::optional<Seconds> local_start;  ///< On the wall, in a zone that the output does not name.

  /// These pass over what the output lacks.
  void add(std::string metric, std::string unit, Better better, std::optional<double> value,
           double scale = 1);
  void add_headline(std::string metric, std::string unit, Better better,
                    std::optional<double> value, double scale = 1);
  void set(std::string parameter, std::string value);
  void warn(const DiagnosticKind& kind, std::string fact, std::string remedy = "") {
    diagnostics.emplace_back(kind, std::move(fact), std::move(remedy));
  }
};

using ToolResults = std::vector<ToolResult>;

/// Throws if a file has more jobs, tests or commands than any real one.
void check_result_count(size_t count);

struct ToolReader {
  std::string_view name;
  std::string_view signature;  ///< A regular expression that only this tool's output matches.
  /// Gets plain UTF-8. Throws if the output is cut short or unclear.
  ToolResults (*read)(std::string_view text);
};

const std::vector<ToolReader>& tool_readers();

/// From any encoding, without colour codes.
std::string plain_text(std::string_view bytes);

bool is_tool_output(std::string_view text);

/// The results of every tool in the text, or only of the one named. A failed one has no figures.
ToolResults read_tool_output(std::string_view text, std::string_view only = "");

ToolReader sysbench_reader();
ToolReader fio_reader();
ToolReader iperf3_reader();
ToolReader llama_bench_reader();
ToolReader hpl_reader();
ToolReader nccl_tests_reader();
ToolReader hyperfine_reader();
ToolReader google_benchmark_reader();
ToolReader iris_gpubench_reader();
ToolReader wattmark_gpu_reader();

}  // namespace wattmark
