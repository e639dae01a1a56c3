// iperf3's JSON and JSON stream.

#include "formats/embedded_json.hpp"
#include "formats/iperf3_text.hpp"
#include "formats/pattern.hpp"
#include "formats/tool_output.hpp"
#include "model/strf.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

void check_cpu(const Record& use, double streams, ToolResult& result) {
  const Match version = find_in(result.described.tool.version, R"((\d+)\.(\d+))");
  // Before 3.16, all streams share one thread.
  const bool has_threads = std::pair(version.number(1).value_or(0),
                                     version.number(2).value_or(0)) >= std::pair(3.0, 16.0);
  const double busiest =
      std::max(use["host_total"].number(), use["remote_total"].number()).value_or(0);
  if (busiest < 85 * (has_threads ? streams : 1)) return;
  result.warn(
      code::kCpuLimited,
      strf("iperf3 used {:.0f}% of a CPU, which was the limit rather than the link.", busiest),
      strf("Use more streams{}.", has_threads ? "" : ", with iperf3 3.16 or later at both ends"));
}

/// The mean over the intervals, if they were printed by the end that received.
std::optional<double> rate_of_intervals(const Record& test) {
  const Record& start = test["start"];
  const bool is_reverse = start["test_start"]["reverse"].text == "1";
  const bool receives = start[is_reverse ? "connecting_to" : "accepted_connection"].exists;
  double bits = 0;
  double seconds = 0;
  for (const Record& interval : test["intervals"].children) {
    const Record& sum = interval["sum"];
    // Only the receiver knows the jitter.
    if (!receives && !sum["jitter_ms"]) return std::nullopt;
    if (sum["omitted"].text == "true") continue;
    bits += 8 * sum["bytes"].number().value_or(0);
    seconds += sum["seconds"].number().value_or(0);
  }
  return seconds > 0 ? std::optional(bits / seconds) : std::nullopt;
}

ToolResult read_test(const Record& test) {
  const Record& start = test["start"];
  const Record& end = test["end"];
  ToolResult result{.benchmark = "network", .failure = test["error"].text};
  result.described.tool.version = find_in(start["version"].text, R"((\d\S*))").text();
  if (const auto began = start["timestamp"]["timesecs"].number())
    result.unix_start = Seconds(*began);
  result.set("server", start["connecting_to"]["host"].text);
  result.set("protocol", start["test_start"]["protocol"].text);
  result.set("streams", start["test_start"]["num_streams"].text);
  result.set("reverse", start["test_start"]["reverse"].text == "1" ? "true" : "false");

  const auto rate = [&](std::string_view sum) { return end[sum]["bits_per_second"].number(); };
  const std::optional<double> lost = end["sum"]["lost_percent"].number();
  // A server that sent does not learn what arrived, and writes 0.
  const auto lacks_received = [&](const std::string& suffix) {
    return start["accepted_connection"] && rate("sum_received" + suffix) == 0.0;
  };
  const auto arrived = [&](const std::string& suffix) {
    return rate((lacks_received(suffix) ? "sum_sent" : "sum_received") + suffix);
  };
  std::optional<double> received = arrived("");
  if (!received && rate("sum")) received = *rate("sum") * (1 - lost.value_or(0) / 100);
  // Some versions leave a server's totals at zero.
  if (received == 0.0) received = rate_of_intervals(test).value_or(0);
  result.add_headline("bitrate", "bit/s", Better::higher, received);
  result.add("bitrate_reverse", "bit/s", Better::higher, arrived("_bidir_reverse"));
  result.add("retransmits", "", Better::lower, end["sum_sent"]["retransmits"].number());
  if (!lacks_received("")) {
    result.add("packet_loss", "%", Better::lower, lost);
    result.add("jitter", "s", Better::lower, end["sum"]["jitter_ms"].number(), 1e-3);
  }
  if (result.failure.empty() && received == 0.0) result.failure = "nothing was received";
  if (result.failure.empty())
    check_cpu(end["cpu_utilization_percent"],
              start["test_start"]["num_streams"].number().value_or(1), result);
  return result;
}

/// --json-stream gives the parts of the usual document one by one.
void add_stream_event(const Record& event, Record& test) {
  const std::string& name = event["event"].text;
  if (name == "interval") {
    test.children[0].children.push_back(event["data"]);
  } else if (name == "start" || name == "end" || name == "error") {
    if (!test[name]) test.children.emplace_back(event["data"]).key = name;
  }
}

ToolOutput read_iperf3(std::string_view text) {
  if (!find_in(text, R"re("(?:connected|intervals)"\s*:)re")) return read_iperf3_text(text);
  ToolOutput output;
  std::vector<Record> tests;
  bool is_in_stream = false;
  for (auto& [object, json, damage] : find_json(text, "\"", {"intervals"})) {
    check_result_count(tests.size());
    if (!damage.empty() && !object["start"]) {
      if (contains(json, "\"start\"") || contains(json, "\"event\""))
        output.left_out.push_back(damage);
      if (contains(json, "\"connected\"")) is_in_stream = false;
    } else if (!object["start"].children.empty()) {
      if (!damage.empty()) object.children.push_back({"damage", damage});
      tests.push_back(std::move(object));
      is_in_stream = false;
    } else if (object["event"]) {
      if (object["event"].text == "start") {
        tests.push_back({.children = {{.key = "intervals"}}});
        is_in_stream = true;
      }
      if (is_in_stream) add_stream_event(object, tests.back());
    }
  }
  for (const Record& test : tests) {
    ToolResult& result = output.add(read_test(test));
    if (test["damage"]) result.mark_unreadable(test["damage"].text);
  }
  return output;
}

}  // namespace

const ToolReader kIperf3Reader{
    "iperf3",
    R"("start"\s*:\s*\{\s*"connected"|"iperf 3|"sum_received"|^\s*(Connecting to host|Accepted connection from) \S+, port|^iperf3: error|sec\s.*(bits|Bytes)/sec.*(sender|receiver))",
    read_iperf3};

}  // namespace wattmark
