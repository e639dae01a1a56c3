#include "bench/known_metrics.hpp"

#include "model/serving.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

struct MetricFamily {
  std::string_view owner;  ///< A reader, or a benchmark of wattmark-gpu.
  std::string_view unit;
  std::string_view names;
  std::string_view prefixes = "";  ///< If any, each goes before each name.
};

constexpr std::string_view kEachPrecision = "fp64 fp32 tf32 fp16 bf16 fp8 int8";

// A test holds this to what the real tools give.
constexpr auto kFamilies = std::to_array<MetricFamily>({
    {"sysbench", "1/s", "events_per_second read_iops write_iops"},
    {"sysbench", "B/s", "bandwidth read_bandwidth write_bandwidth"},
    {"fio", "1/s", "iops", "read write trim"},
    {"fio", "B/s", "bandwidth", "read write trim"},
    {"fio", "s", "latency_p50 latency_p95 latency_p99 latency_p999", "read write trim"},
    {"iperf3", "bit/s", "bitrate bitrate_reverse link_speed"},
    {"iperf3", "%", "packet_loss link_share"},
    {"iperf3", "s", "jitter"},
    {"iperf3", "", "retransmits"},
    {"HPL", "FLOP/s", "flops"},
    {"HPL", "s", "solve_time"},
    {"HPL", "", "residual"},
    {"nccl-tests", "B/s", "bus_bandwidth"},
    {"perftest", "bit/s", "bitrate link_speed"},
    {"perftest", "%", "link_share"},
    {"STREAM", "B/s", "bandwidth copy_bandwidth scale_bandwidth add_bandwidth"},
    {"likwid-bench", "B/s", "bandwidth"},
    {"gemm", "FLOP/s", "flops"},
    {"gemm", "FLOP/s", "flops peak", kEachPrecision},
    {"gemm", "%", "share_of_peak share_of_observed_peak", kEachPrecision},
    {"gemm", "", "error tensor_cores order", kEachPrecision},
    {"peak", "FLOP/s", "flops"},
    {"peak", "FLOP/s", "flops peak", "fp32 fp64"},
    {"peak", "%", "share_of_peak share_of_observed_peak", "fp32 fp64"},
    {"memory", "B/s", "bandwidth copy_bandwidth triad_bandwidth theoretical_bandwidth"},
    {"memory", "%", "share_of_peak", "copy triad"},
    {"memory", "B", "buffer_size"},
    {"transfer", "B/s", "bandwidth peer_bandwidth link_bandwidth rated_link_bandwidth"},
    {"transfer", "B/s", "bandwidth pageable_bandwidth", "to_device to_host both_ways"},
    {"transfer", "%", "link_share"},
    {"transfer", "", "numa_node"},
    {"burn", "FLOP/s", "flops"},
    {"burn", "", "wrong_values crashes products_checked"},
    {"burn", "1/h", "crashes_per_hour"},
    {"burn", "B", "memory_tested"},
    {"burn", "%", "speed_fall"},
    {"burn", "s", "time_until_throttled time_until_overheated"},
    {"rfi", "1/s", "samples_per_second"},
    {"rfi", "%", "interference_found clean_flagged"},
    {"rfi", "", "images"},
});

}  // namespace

KnownMetrics metrics_of(const Manifest& manifest) {
  const bool is_ours = manifest.reader == "wattmark-gpu" && manifest.command.size() > 1;
  const std::string& owner = is_ours ? manifest.command[1] : manifest.reader;
  KnownMetrics known;
  for (const MetricFamily& family : kFamilies) {
    if (family.owner != owner) continue;
    for (const std::string_view name : words_of(family.names)) {
      if (family.prefixes.empty()) known.units.emplace_back(name, family.unit);
      for (const std::string_view prefix : words_of(family.prefixes))
        known.units.emplace_back(std::string(prefix) + '_' + std::string(name), family.unit);
    }
  }
  if (owner == "wattmark-serve" || owner == "vllm") {
    for (const MetricKind& kind : serving::kAll) known.units.emplace_back(kind.name, kind.unit);
  }
  // Other readers name metrics after the tool's tests, and a job may write its own metrics.yml.
  known.may_have_more = known.units.empty();
  for (const MetricRule& rule : manifest.metrics) known.units.emplace_back(rule.name, rule.unit);
  for (const Efficiency& rule : manifest.efficiencies)
    known.units.emplace_back(rule.name, rule.unit);
  if (manifest.traits.topology == Topology::all) known.units.emplace_back(kAllNodesEnergy, "J");
  return known;
}

}  // namespace wattmark
