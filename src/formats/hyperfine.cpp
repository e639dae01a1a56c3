#include <numeric>

#include "formats/embedded_json.hpp"
#include "formats/tool_output.hpp"
#include "model/strf.hpp"

namespace wattmark {
namespace {

/// With --ignore-failure, hyperfine's own means count the runs that failed.
void leave_out_failed_runs(const Record& command, ToolResult& result) {
  const std::vector<Record>& codes = command["exit_codes"].children;
  const std::vector<double> times = command["times"].numbers();
  std::vector<double> good;
  for (size_t i = 0; i < codes.size(); ++i) {
    if (codes[i].number() != 0.0) {
      result.failure =
          codes[i] ? "the command exited with " + codes[i].text : "the command was killed";
    } else if (times.size() == codes.size()) {
      good.push_back(times[i]);
    }
  }
  if (result.failure.empty() || good.empty()) return;
  const double mean =
      std::accumulate(good.begin(), good.end(), 0.0) / static_cast<double>(good.size());
  result.metrics = {{"wall_time", "s", Better::lower, mean, "", good}};
  result.fail_part_way(
      code::kTrialsFailed,
      strf("{} of {} failed: {}. The others' mean wall_time is {:.4g} s.",
           codes.size() - good.size(), counted(codes.size(), "run"), result.failure, mean));
}

ToolOutput read_hyperfine(std::string_view text) {
  ToolOutput output;
  for (const auto& [file, json, damage] : find_json(text, "\"command\"", {"results"})) {
    if (!damage.empty()) output.left_out.push_back(damage);
    for (const Record& command : file["results"].children) {
      ToolResult& result = output.add({.name = command["command"].text});
      result.add_headline(metric::kWallTime, command["mean"].number());
      if (!result.metrics.empty()) result.metrics[0].samples = command["times"].numbers();
      const auto user = command["user"].number();
      const auto system = command["system"].number();
      if (user && system) result.add(metric::kCpuTime, *user + *system);
      for (const Record& parameter : command["parameters"].children)
        result.set(parameter.key, parameter.text);
      leave_out_failed_runs(command, result);
    }
  }
  return output;
}

}  // namespace

const ToolReader kHyperfineReader{"hyperfine", R"("results"\s*:\s*\[\s*\{[^{}]*"command"\s*:)",
                                  read_hyperfine};

}  // namespace wattmark
