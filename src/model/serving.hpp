// The figures of an LLM server under load. wattmark-serve and `import` give them, and a sweep and
// the gate read them. docs/serve.md defines each.
#pragma once

#include <array>

#include "model/metric_table.hpp"

namespace wattmark::serving {

inline constexpr const char* kKeyVariable = "WATTMARK_SERVE_KEY";

inline constexpr MetricKind kOutputThroughput{"output_throughput", "token/s", Better::higher};
inline constexpr MetricKind kTotalThroughput{"total_throughput", "token/s", Better::higher};
inline constexpr MetricKind kRequestThroughput{"request_throughput", "1/s", Better::higher};
inline constexpr MetricKind kGoodput{"goodput", "1/s", Better::higher};
inline constexpr MetricKind kTtftP50{"ttft_p50", "s", Better::lower};
inline constexpr MetricKind kTtftP99{"ttft_p99", "s", Better::lower};
inline constexpr MetricKind kTpotP50{"tpot_p50", "s", Better::lower};
inline constexpr MetricKind kTpotP99{"tpot_p99", "s", Better::lower};
inline constexpr MetricKind kLatencyP50{"latency_p50", "s", Better::lower};
inline constexpr MetricKind kLatencyP99{"latency_p99", "s", Better::lower};
inline constexpr MetricKind kRequestsFailed{"requests_failed", "", Better::lower};
inline constexpr MetricKind kRequestsCompleted{"requests_completed", "", Better::neither};
inline constexpr MetricKind kTotalPromptTokens{"total_prompt_tokens", "", Better::neither};
inline constexpr MetricKind kTotalOutputTokens{"total_output_tokens", "", Better::neither};
inline constexpr MetricKind kSteadyOutput{"steady_output_throughput", "token/s", Better::higher};
inline constexpr MetricKind kSteadyTotal{"steady_total_throughput", "token/s", Better::higher};
inline constexpr MetricKind kSteadyRequests{"steady_request_throughput", "1/s", Better::higher};

inline constexpr std::array kAll{
    kOutputThroughput, kTotalThroughput,   kRequestThroughput, kGoodput,           kTtftP50,
    kTtftP99,          kTpotP50,           kTpotP99,           kLatencyP50,        kLatencyP99,
    kRequestsFailed,   kRequestsCompleted, kTotalPromptTokens, kTotalOutputTokens, kSteadyOutput,
    kSteadyTotal,      kSteadyRequests};

inline constexpr const char* kAboutFailedRequests =
    "Latencies are of the others alone, and so look better than they were.";

/// The manifest adds this one, from the steady part's power.
inline constexpr const char* kEnergyPerOutputToken = "energy_per_output_token";

}  // namespace wattmark::serving
