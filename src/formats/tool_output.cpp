#include "formats/tool_output.hpp"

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
  constexpr size_t kMost = 10000;
  if (count > kMost) throw Error("it has more than {} results", kMost);
}

const std::vector<ToolReader>& tool_readers() {
  static const std::vector<ToolReader> readers{
      sysbench_reader(),      fio_reader(),         iperf3_reader(),    llama_bench_reader(),
      hpl_reader(),           nccl_tests_reader(),  hyperfine_reader(), google_benchmark_reader(),
      iris_gpubench_reader(), wattmark_gpu_reader()};
  return readers;
}

std::string plain_text(std::string_view bytes) {
  const std::string text = without_escapes(decode_text(bytes, bytes.size() * 2));
  // Text copied from a web page has no-break spaces where the tool had plain ones.
  std::string plain;
  size_t done = 0;
  for (size_t at = 0; (at = text.find("\u00A0", done)) != std::string::npos; done = at + 2) {
    plain.append(text, done, at - done).append(" ");
  }
  return plain.append(text, done);
}

bool is_tool_output(std::string_view text) {
  return std::any_of(tool_readers().begin(), tool_readers().end(), [&](const ToolReader& reader) {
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
