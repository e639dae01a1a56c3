// Reads the saved output of benchmark tools. The tool is recognised from the content.
//
// One damaged part costs that part. A test that is cut short becomes a failed result, and a smaller
// part, such as a row, is left out with a warning. Only a file with nothing to read is refused.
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
  std::string failure;         ///< Why the tool's figures are invalid; empty if they are valid.
  bool is_unreadable = false;  ///< The failure is damage to the file, and not the tool's own.
  bool is_partial = false;     ///< It failed after giving figures, which still hold.
  Host host;
  std::vector<GpuFacts> gpus;
  std::optional<Seconds> unix_start;
  std::optional<Seconds> local_start;  ///< Wall-clock time, in an unknown time zone.
  std::string id;                      ///< The tool's own name for the run, if that is unique.
  CarbonSource carbon;                 ///< The place and the PUE behind its own figure for carbon.

  /// These do nothing if the value is missing or empty.
  void add(std::string metric, std::string unit, Better better, std::optional<double> value,
           double scale = 1);
  void add_headline(std::string metric, std::string unit, Better better,
                    std::optional<double> value, double scale = 1);
  void add(const MetricKind& kind, std::optional<double> value, double scale = 1);
  void add_headline(const MetricKind& kind, std::optional<double> value, double scale = 1);
  void set(std::string parameter, std::string value);
  void warn(const DiagnosticKind& kind, std::string fact, std::string remedy = "") {
    diagnostics.emplace_back(kind, std::move(fact), std::move(remedy));
  }
  void mark_unreadable(std::string why);
  /// Keeps the figures so far, and gives `why` as a warning.
  void fail_part_way(const DiagnosticKind& kind, const std::string& why);
};

using ToolResults = std::vector<ToolResult>;

/// What one reader found.
struct ToolOutput {
  ToolResults results;
  /// What is wrong with each part that is in no result, such as "line 7 is cut short".
  std::vector<std::string> left_out;

  /// Throws if there are too many.
  ToolResult& add(ToolResult result);
};

/// Throws if a file has more jobs, tests or commands than any real one.
void check_result_count(size_t count);

struct ToolReader {
  std::string_view name;
  std::string_view signature;  ///< A regular expression that only this tool's output matches.
  /// Gets plain UTF-8. Throws if the output is past a limit, or in a form that is not read.
  ToolOutput (*read)(std::string_view text);
};

const std::vector<ToolReader>& tool_readers();

/// From any encoding, without colour codes.
std::string plain_text(std::string_view bytes);

bool is_tool_output(std::string_view text);

/// The results of every tool in the text. A failed one has no figures. Throws if none can be read.
/// `only` names the tool that has just been run, whose output must be whole: any damage throws.
ToolResults read_tool_output(std::string_view text, std::string_view only = "");

extern const ToolReader kSysbenchReader;
extern const ToolReader kFioReader;
extern const ToolReader kIperf3Reader;
extern const ToolReader kLlamaBenchReader;
extern const ToolReader kHplReader;
extern const ToolReader kNcclTestsReader;
extern const ToolReader kPerftestReader;
extern const ToolReader kStreamReader;
extern const ToolReader kLikwidBenchReader;
extern const ToolReader kHyperfineReader;
extern const ToolReader kGoogleBenchmarkReader;
extern const ToolReader kIrisGpubenchReader;
extern const ToolReader kCodeCarbonReader;
extern const ToolReader kWattmarkGpuReader;
extern const ToolReader kWattmarkServeReader;
extern const ToolReader kVllmReader;

}  // namespace wattmark
