#include "formats/tool_output.hpp"

#include <algorithm>
#include <cmath>

#include "formats/launcher_labels.hpp"
#include "formats/pattern.hpp"
#include "model/error.hpp"
#include "text/lines.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

const char* const kNoResult = "it is cut short, or holds no result";

bool has_signature(std::string_view text, const ToolReader& reader) {
  static const std::vector<Pattern> signatures = transformed(
      tool_readers(), [](const ToolReader& each) { return Pattern(std::string(each.signature)); });
  return static_cast<bool>(signatures[&reader - tool_readers().data()].first(text));
}

bool has_any_signature(std::string_view text) {
  return std::ranges::any_of(tool_readers(),
                             [&](const ToolReader& reader) { return has_signature(text, reader); });
}

/// Gathers what the readers find in the parts of one file.
class FileResults {
 public:
  void read(const ToolReader& reader, const TaskOutput& task) {
    ToolOutput output;
    try {
      output = reader.read(task.text);
    } catch (const Error& error) {
      output.left_out = {error.what()};
    }
    if (output.results.empty() && output.left_out.empty()) output.left_out = {kNoResult};
    for (ToolResult& result : output.results) {
      if (result.host.name.empty()) result.host.name = task.host;
      add(std::move(result), reader);
    }
    for (const std::string& fault : output.left_out) {
      note_damage(reader, fault);
      if (left_out_++ > 0) continue;
      first_left_out_ = strf("Part of {}'s output{} is left out: {}.", reader.name,
                             task.host.empty() ? "" : " on " + task.host, fault);
    }
  }

  ToolResults finish(bool must_be_whole) {
    const bool has_any = !std::ranges::all_of(results_, &ToolResult::is_unreadable);
    // A tool's own reason for failing explains the damage that it leaves.
    const bool tool_failed =
        has_any && !results_.back().failure.empty() && !results_.back().is_unreadable;
    if (!first_damage_.empty() && (!has_any || (must_be_whole && !tool_failed)))
      throw Error("{}", first_damage_);
    if (left_out_ == 0) return std::move(results_);
    if (left_out_ > 1) first_left_out_ += strf(" {} parts are left out in all.", left_out_);
    for (ToolResult& result : results_) {
      if (!result.is_unreadable) result.warn(code::kPartUnreadable, first_left_out_);
    }
    return std::move(results_);
  }

 private:
  void note_damage(const ToolReader& reader, const std::string& fault) {
    if (first_damage_.empty())
      first_damage_ = strf("cannot be read as output of {}: {}", reader.name, fault);
  }

  void add(ToolResult result, const ToolReader& reader) {
    check_result_count(results_.size() + 1);
    if (result.failure.empty() && result.described.headline.empty())
      result.mark_unreadable(kNoResult);
    if (find(result.diagnostics, code::kPartUnreadable) != nullptr)
      note_damage(reader, "it did not finish");
    if (result.is_unreadable) {
      note_damage(reader, result.failure);
      result.warn(code::kPartUnreadable, "This part of the file cannot be read. The rest was.");
    }
    if (result.described.tool.name.empty()) result.described.tool.name = reader.name;
    if (result.name.empty()) result.name = result.benchmark;
    if (result.name.empty()) result.name = reader.name;
    for (Reported& metric : result.metrics) {
      if (!result.failure.empty() && !result.is_partial && !metric.survives_failure)
        metric = {metric.name, metric.unit, metric.better, std::nullopt, result.failure};
    }
    results_.push_back(std::move(result));
  }

  ToolResults results_;
  std::string first_damage_;
  std::string first_left_out_;
  size_t left_out_ = 0;
};

}  // namespace

void ToolResult::add(std::string metric, std::string unit, Better better,
                     std::optional<double> value, double scale) {
  if (value && std::isfinite(*value * scale))
    metrics.push_back({std::move(metric), std::move(unit), better, *value * scale});
}

void ToolResult::add_headline(std::string metric, std::string unit, Better better,
                              std::optional<double> value, double scale) {
  if (value >= 0.0) described.headline.push_back(metric);
  add(std::move(metric), std::move(unit), better, value >= 0.0 ? value : std::nullopt, scale);
}

void ToolResult::add(const MetricKind& kind, std::optional<double> value, double scale) {
  add(std::string(kind.name), std::string(kind.unit), kind.better, value, scale);
}

void ToolResult::add_headline(const MetricKind& kind, std::optional<double> value, double scale) {
  add_headline(std::string(kind.name), std::string(kind.unit), kind.better, value, scale);
}

void ToolResult::set(std::string parameter, std::string value) {
  if (!value.empty()) described.parameters.emplace_back(std::move(parameter), std::move(value));
}

void ToolResult::mark_unreadable(std::string why) {
  failure = std::move(why);
  is_unreadable = true;
}

void ToolResult::fail_part_way(const DiagnosticKind& kind, const std::string& why) {
  failure = why;
  is_partial = true;
  warn(kind, why);
}

ToolResult& ToolOutput::add(ToolResult result) {
  check_result_count(results.size() + 1);
  return results.emplace_back(std::move(result));
}

void check_result_count(size_t count) {
  constexpr size_t kMaxResults = 10000;
  if (count > kMaxResults) throw Error("it has more than {} results", kMaxResults);
}

const std::vector<ToolReader>& tool_readers() {
  static const std::vector<ToolReader> readers{
      kSysbenchReader,     kFioReader,         kIperf3Reader,        kLlamaBenchReader,
      kHplReader,          kNcclTestsReader,   kHyperfineReader,     kGoogleBenchmarkReader,
      kIrisGpubenchReader, kWattmarkGpuReader, kPerftestReader,      kStreamReader,
      kLikwidBenchReader,  kCodeCarbonReader,  kWattmarkServeReader, kVllmReader};
  return readers;
}

std::string plain_text(std::string_view bytes) {
  // Text copied from a web page has no-break spaces where the tool had plain ones.
  return replace_all(without_escapes(decode_text(bytes, bytes.size() * 2)), "\u00A0", " ");
}

bool is_tool_output(std::string_view text) {
  return has_any_signature(text) ||
         std::ranges::any_of(split_by_task(text, has_any_signature),
                             [](const TaskOutput& task) { return has_any_signature(task.text); });
}

ToolResults read_tool_output(std::string_view text, std::string_view only) {
  FileResults results;
  const std::vector<TaskOutput> tasks = split_by_task(text, has_any_signature);
  check_result_count(tasks.size());
  for (const ToolReader& reader : tool_readers()) {
    if (!only.empty() && reader.name != only) continue;
    bool is_found = false;
    for (const TaskOutput& task : tasks) {
      if (!has_signature(task.text, reader)) continue;
      results.read(reader, task);
      is_found = true;
    }
    if (!is_found && !only.empty()) results.read(reader, tasks.back());
  }
  return results.finish(!only.empty());
}

}  // namespace wattmark
