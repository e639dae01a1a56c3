#include "formats/tool_output.hpp"

#include <algorithm>
#include <cmath>

#include "formats/pattern.hpp"
#include "model/error.hpp"
#include "text/lines.hpp"
#include "text/words.hpp"

namespace wattmark {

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

void ToolResult::set(std::string parameter, std::string value) {
  if (!value.empty()) described.parameters.emplace_back(std::move(parameter), std::move(value));
}

void check_result_count(size_t count) {
  constexpr size_t kMaxResults = 10000;
  if (count > kMaxResults) throw Error("it has more than {} results", kMaxResults);
}

const std::vector<ToolReader>& tool_readers() {
  static const std::vector<ToolReader> readers{
      kSysbenchReader,     kFioReader,        kIperf3Reader,    kLlamaBenchReader,
      kHplReader,          kNcclTestsReader,  kHyperfineReader, kGoogleBenchmarkReader,
      kIrisGpubenchReader, kWattmarkGpuReader};
  return readers;
}

std::string plain_text(std::string_view bytes) {
  // Text copied from a web page has no-break spaces where the tool had plain ones.
  return replace_all(without_escapes(decode_text(bytes, bytes.size() * 2)), "\u00A0", " ");
}

bool is_tool_output(std::string_view text) {
  return std::ranges::any_of(tool_readers(), [&](const ToolReader& reader) {
    return static_cast<bool>(find_in(text, std::string(reader.signature)));
  });
}

ToolResults read_tool_output(std::string_view text, std::string_view only) {
  ToolResults all;
  for (const ToolReader& reader : tool_readers()) {
    if (only.empty() ? !find_in(text, std::string(reader.signature)) : reader.name != only)
      continue;
    try {
      ToolResults results = reader.read(text);
      check_result_count(results.size());
      if (results.empty()) throw Error("it is cut short, or holds no result");
      for (ToolResult& result : results) {
        if (result.failure.empty() && result.described.headline.empty())
          throw Error("it is cut short, or holds no result");
        if (result.described.tool.name.empty()) result.described.tool.name = reader.name;
        if (result.name.empty()) result.name = result.benchmark;
        for (Reported& metric : result.metrics) {
          if (!result.failure.empty() && !metric.survives_failure)
            metric = {metric.name, metric.unit, metric.better, std::nullopt, result.failure};
        }
        all.push_back(std::move(result));
      }
    } catch (const Error& error) {
      throw Error("cannot be read as output of {}: {}", reader.name, error.what());
    }
  }
  return all;
}

}  // namespace wattmark
