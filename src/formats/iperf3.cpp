#include <cmath>

#include "formats/embedded_json.hpp"
#include "formats/pattern.hpp"
#include "formats/tool_output.hpp"
#include "model/error.hpp"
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

ToolResult read_text(std::string_view text) {
  ToolResult result{.benchmark = "network",
                    .failure = find_in(text, R"(iperf3: ((?:error|interrupt) - .*))").text()};
  result.set("server", find_in(text, R"(Connecting to host (\S+),)").text());
  if (!result.failure.empty()) return result;
  const size_t streams = Pattern(R"(\[\s*\d+\]\s+local )").all(text).size();
  const bool is_both_ways = contains(text, "[TX-C]") || contains(text, "[RX-S]");
  result.set("protocol", contains(text, "Datagrams") ? "UDP" : "TCP");
  if (streams > 0) result.set("streams", std::to_string(is_both_ways ? streams / 2 : streams));
  result.set("reverse", contains(text, "Reverse mode") ? "true" : "false");

  const auto rows = [&](const std::string& id, const std::string& ending) {
    return Pattern(
               R"(\[\s*)" + id +
               R"(\](?:\[TX-C\]|\[RX-S\])?\s+[\d.,]+-\s*[\d.,]+\s+sec\s+\S+ \w+\s+([\d.,]+) ([KMGT]?)(bits|Bytes)/sec\s+)" +
               ending)
        .all(text);
  };
  const std::string id =
      streams > (is_both_ways ? 2U : 1U) || contains(text, "[SUM]") ? "SUM" : R"(\d+)";
  std::vector<Match> totals = rows(id, R"((?:.*\(([\d.,e-]+)%\))?.*receiver)");
  // Before 3.2, a UDP test ends with one row, for what was sent.
  const bool is_as_sent = totals.empty() && find_in(text, R"(Sent \d+ datagrams)");
  if (is_as_sent) totals = rows(id, R"(.*\(([\d.,e-]+)%\)[ \t]*$)");
  if (totals.empty() && contains(text, "Accepted connection")) totals = rows(id, "().*sender");
  if (totals.size() != 1) throw Error("it is cut short, before the receiver's total");
  const Match& total = totals[0];
  const double power = total.text(2).empty()
                           ? 0
                           : 1 + static_cast<double>(std::string_view("KMGT").find(total.text(2)));
  double scale = total.text(3) == "bits" ? std::pow(1000, power) : 8 * std::pow(1024, power);
  if (is_as_sent) scale *= 1 - total.number(4).value_or(0) / 100;
  result.add_headline("bitrate", "bit/s", Better::higher, total.number(), scale);
  for (const Match& sender : rows(id, R"((\d+)\s+sender)"))
    result.add("retransmits", "", Better::lower, sender.number(4));
  result.add("packet_loss", "%", Better::lower, total.number(4));
  if (total.number() == 0.0) result.failure = "nothing was received";
  return result;
}

ToolResults read_iperf3(std::string_view text) {
  ToolResults results;
  if (find_in(text, R"re("(?:connected|intervals)"\s*:)re")) {
    // --json-stream gives the parts of the usual document one by one.
    std::vector<Record> tests;
    for (const Record& object : json_objects_in(text, "\"")) {
      const std::string& event = object["event"].text;
      if (object["start"] || event == "start") tests.push_back(object);
      if (event.empty() || event == "interval" || tests.empty()) continue;
      tests.back().children.emplace_back(object["data"]).key = event;
    }
    for (const Record& test : tests) results.push_back(read_test(test));
    return results;
  }
  std::vector<std::string_view> tests =
      Pattern("Connecting to host |Accepted connection from ").sections(text);
  if (tests.empty()) tests = {text};
  for (const std::string_view test : tests) {
    // --get-server-output repeats the test as the server saw it.
    const bool is_repeat =
        !results.empty() && test.starts_with("Accepted") && contains(text, "Server output:");
    if (!is_repeat) results.push_back(read_text(test));
  }
  return results;
}

}  // namespace

const ToolReader kIperf3Reader{
    "iperf3",
    R"("start"\s*:\s*\{\s*"connected"|"iperf 3|"sum_received"|^\s*Connecting to host \S+, port|^iperf3: error|sec\s.*(bits|Bytes)/sec.*(sender|receiver))",
    read_iperf3};

}  // namespace wattmark
