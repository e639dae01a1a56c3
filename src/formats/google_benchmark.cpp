#include <map>
#include <numeric>

#include "formats/embedded_json.hpp"
#include "formats/pattern.hpp"
#include "formats/tool_output.hpp"
#include "model/strf.hpp"
#include "text/dates.hpp"

namespace wattmark {
namespace {

std::optional<double> seconds_in(const std::string& unit) {
  if (unit == "ns" || unit.empty()) return 1e-9;
  if (unit == "us") return 1e-6;
  if (unit == "ms") return 1e-3;
  if (unit == "s") return 1;
  return std::nullopt;
}

/// `rows` are the repetitions of one benchmark, or only their mean.
ToolResult read_repetitions(const std::string& name, const std::vector<const Record*>& rows,
                            const Record& context) {
  ToolResult result{.name = name, .host = {.name = context["host_name"].text}};
  result.described.tool.version = context["library_version"].text;
  result.described.headline = {"time_per_iteration"};
  if (const auto stamp = parse_stamp(context["date"].text); stamp && stamp->offset)
    result.unix_start = stamp->wall_clock - *stamp->offset;
  const auto add = [&](const char* key, const char* metric, const std::string& unit) {
    std::vector<double> values;
    for (const Record* row : rows) {
      const std::string& written = (*row)["time_unit"].text;
      const std::optional<double> scale = unit == "s" ? seconds_in(written) : 1.0;
      const std::optional<double> value = (*row)[key].number();
      if (value && scale) values.push_back(*value * *scale);
      if (!scale) result.mark_unreadable(strf("unknown time_unit '{}'", written));
    }
    if (values.empty()) return;
    const double mean =
        std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
    result.metrics.push_back(
        {metric, unit, unit == "s" ? Better::lower : Better::higher, mean, "", values});
  };
  add("real_time", "time_per_iteration", "s");
  const bool has_time = !result.metrics.empty();
  add("cpu_time", "cpu_time_per_iteration", "s");
  add("bytes_per_second", "bandwidth", "B/s");
  add("items_per_second", "items_per_second", "1/s");
  for (const Record* row : rows) {
    if ((*row)["error_occurred"].text == "true")
      result.failure = "the benchmark failed: " + (*row)["error_message"].text;
    if ((*row)["skipped"].text == "true")
      result.failure = "the benchmark was skipped: " + (*row)["skip_message"].text;
  }
  if (!has_time && result.failure.empty()) result.mark_unreadable("it has no real_time");
  return result;
}

bool lacks_repetitions(const std::vector<const Record*>& rows) {
  const Record& first = *rows[0];
  return first["run_type"].text != "aggregate" &&
         first["repetitions"].number() > static_cast<double>(rows.size());
}

ToolOutput read_google_benchmark(std::string_view text) {
  ToolOutput output;
  for (const auto& [file, json, damage] : find_json(text, "\"benchmarks\"", {"benchmarks"})) {
    if (!damage.empty()) output.left_out.push_back(damage);
    std::vector<std::string> names;
    std::map<std::string, std::vector<const Record*>> rows;
    for (const Record& row : file["benchmarks"].children) {
      // Old versions mark an aggregate only by the end of its name.
      const Match old = row["run_name"]
                            ? Match()
                            : find_in(row["name"].text, "(.*)_(mean|median|stddev|cv|BigO|RMS)$");
      const std::string name = old ? old.text() : row.either("run_name", "name").text;
      const std::string aggregate = old ? old.text(2) : row["aggregate_name"].text;
      if (!aggregate.empty() && (aggregate != "mean" || rows.contains(name))) continue;
      if (!rows.contains(name)) names.push_back(name);
      rows[name].push_back(&row);
    }
    for (const std::string& name : names) {
      ToolResult& result = output.add(read_repetitions(name, rows[name], file["context"]));
      if (!damage.empty() && result.failure.empty() && lacks_repetitions(rows[name]))
        result.mark_unreadable(strf("{}, and has lost some of this one's repetitions", damage));
    }
  }
  return output;
}

}  // namespace

const ToolReader kGoogleBenchmarkReader{
    "Google Benchmark", R"re("mhz_per_cpu"|"benchmarks"\s*:\s*\[\s*\{[^{}]*"real_time")re",
    read_google_benchmark};

}  // namespace wattmark
