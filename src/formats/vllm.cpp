// What `vllm bench serve --save-result` writes. SGLang's bench_serving uses nearly the same keys.

#include "formats/embedded_json.hpp"
#include "formats/pattern.hpp"
#include "formats/tool_output.hpp"
#include "model/serving.hpp"
#include "model/strf.hpp"
#include "text/dates.hpp"
#include "text/numbers.hpp"

namespace wattmark {
namespace {

/// Its `date`, such as 20260329-005958, is the local time at which it ended.
std::optional<Seconds> start_of_load(const Record& file) {
  const Match date = find_in(file["date"].text, R"(\A(\d{4})(\d\d)(\d\d)-(\d\d)(\d\d)(\d\d)\z)");
  if (!date) return std::nullopt;
  const std::optional<Stamp> end =
      parse_stamp(strf("{}-{}-{} {}:{}:{}", date.text(1), date.text(2), date.text(3), date.text(4),
                       date.text(5), date.text(6)));
  if (!end) return std::nullopt;
  return end->wall_clock - Seconds(file["duration"].number().value_or(0));
}

void add_serving_figures(const Record& file, ToolResult& result) {
  using namespace serving;
  const auto add = [&](const MetricKind& kind, const Record& value) {
    result.add(kind, value.number());
  };
  result.add_headline(kOutputThroughput, file["output_throughput"].number());
  add(kTotalThroughput, file.either("total_token_throughput", "total_throughput"));
  add(kRequestThroughput, file["request_throughput"]);
  // Some releases have a colon in this key.
  add(kGoodput, file.either("request_goodput", "request_goodput:"));
  add(kRequestsCompleted, file["completed"]);
  add(kTotalPromptTokens, file["total_input_tokens"]);
  add(kTotalOutputTokens, file["total_output_tokens"]);
  const auto add_time = [&](const MetricKind& kind, const Record& milliseconds) {
    // It writes 0 for a time that it could not measure.
    if (milliseconds.number() > 0.0) result.add(kind, milliseconds.number(), 0.001);
  };
  add_time(kTtftP50, file["median_ttft_ms"]);
  add_time(kTtftP99, file["p99_ttft_ms"]);
  add_time(kTpotP50, file["median_tpot_ms"]);
  add_time(kTpotP99, file["p99_tpot_ms"]);
  add_time(kLatencyP50, file.either("median_e2el_ms", "median_e2e_latency_ms"));
  add_time(kLatencyP99, file.either("p99_e2el_ms", "p99_e2e_latency_ms"));
  result.add(metric::kWallTime, file["duration"].number());
}

void count_failed_requests(const Record& file, ToolResult& result) {
  const std::optional<double> completed = file["completed"].number();
  const std::optional<double> sent = file["num_prompts"].number();
  std::optional<double> failed = file["failed"].number();
  if (!failed && sent && completed) failed = std::max(*sent - *completed, 0.0);
  if (completed == 0.0) result.failure = "no request succeeded";
  if (!failed) return;
  result.metrics.push_back({.name = std::string(serving::kRequestsFailed.name),
                            .better = Better::lower,
                            .value = failed,
                            .survives_failure = true});
  if (*failed == 0 || !(completed > 0.0)) return;
  const std::string fact = strf("{:.0f} of {:.0f} requests failed.", *failed, *failed + *completed);
  if (failed > completed) {
    result.failure = fact;
  } else {
    result.warn(code::kRequestsFailed, fact, serving::kAboutFailedRequests);
  }
}

ToolOutput read_vllm(std::string_view text) {
  ToolOutput output;
  for (const auto& [file, json, damage] : find_json(text, "\"total_output_tokens\"")) {
    if (!damage.empty()) {
      output.left_out.push_back(damage);
      continue;
    }
    ToolResult& result = output.add({.benchmark = "serve", .local_start = start_of_load(file)});
    result.described.tool.name = file["model_id"] ? "vllm" : "bench_serving";
    result.set("model", file["model_id"].text);
    const std::string& backend = file.either("backend", "endpoint_type").text;
    if (!backend.empty()) result.set("api", backend.ends_with("-chat") ? "chat" : "completions");
    for (const auto& [ours, theirs] : {std::pair("concurrency", "max_concurrency"),
                                       {"rate", "request_rate"},
                                       {"requests", "num_prompts"}}) {
      if (const std::optional<double> value = file[theirs].number())
        result.set(ours, strf("{}", *value));
    }
    // Rounded, so that runs of one workload agree and runs of another are not compared.
    const double completed = file["completed"].number().value_or(0);
    for (const auto& [ours, theirs] : {std::pair("prompt_tokens", "total_input_tokens"),
                                       {"output_tokens", "total_output_tokens"}}) {
      const double tokens = file[theirs].number().value_or(0);
      if (completed > 0 && tokens > 0)
        result.set(ours, strf("{}", parse_number(strf("{:.2g}", tokens / completed)).value_or(0)));
    }
    add_serving_figures(file, result);
    count_failed_requests(file, result);
  }
  return output;
}

}  // namespace

const ToolReader kVllmReader{"vllm", R"("total_output_tokens"\s*:\s*"?\d)", read_vllm};

}  // namespace wattmark
