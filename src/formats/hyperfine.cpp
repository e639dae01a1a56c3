#include "formats/embedded_json.hpp"
#include "formats/tool_output.hpp"

namespace wattmark {
namespace {

ToolResults read_hyperfine(std::string_view text) {
  ToolResults results;
  for (const Record& file : json_objects_in(text, "\"command\"")) {
    for (const Record& command : file["results"].children) {
      ToolResult& result = results.emplace_back(ToolResult{.name = command["command"].text});
      result.add_headline("wall_time", "s", Better::lower, command["mean"].number());
      if (!result.metrics.empty()) result.metrics[0].samples = command["times"].numbers();
      const auto user = command["user"].number();
      const auto system = command["system"].number();
      if (user && system) result.add("cpu_time", "s", Better::lower, *user + *system);
      for (const Record& parameter : command["parameters"].children)
        result.set(parameter.key, parameter.text);
      for (const Record& code : command["exit_codes"].children) {
        if (code.number() != 0.0)
          result.failure = code ? "the command exited with " + code.text : "the command was killed";
      }
    }
  }
  return results;
}

}  // namespace

const ToolReader kHyperfineReader{"hyperfine", R"("results"\s*:\s*\[\s*\{[^{}]*"command"\s*:)",
                                  read_hyperfine};

}  // namespace wattmark
