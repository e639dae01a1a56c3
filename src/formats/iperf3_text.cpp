#include "formats/iperf3_text.hpp"

#include <cmath>

#include "formats/pattern.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// An interval or a total.
struct RateRow {
  bool is_sum = false;
  bool is_summary = false;
  double seconds = 0;
  double bits_per_second = 0;
  std::string_view rest;  ///< What follows the rate.

  std::optional<double> percent_lost() const {
    static const Pattern lost(R"(\(([\d.,e+-]+)%\))");
    return lost.first(rest).number();
  }
};

using RateRows = std::vector<RateRow>;

/// Of a test in both directions, only those from the client to the server.
RateRows rate_rows(std::string_view text) {
  static const Pattern row(
      R"(\[\s*(\d+|SUM)\](?:\[TX-C\]|\[RX-S\])?\s+([\d.,]+)-\s*([\d.,]+)\s+sec\s+\S+ \w+\s+([\d.,]+) ([KMGT]?)(bits|Bytes)/sec(.*))");
  static const Pattern summary(R"(- - - - -.*\n(?:.*Test Complete.*\n)?.*\[ ID\])");
  const Match heading = summary.first(text);
  RateRows rows;
  for (const Match& match : row.all(text)) {
    const double power =
        match.text(5).empty()
            ? 0
            : 1 + static_cast<double>(std::string_view("KMGT").find(match.text(5)));
    const double scale =
        match.text(6) == "bits" ? std::pow(1000, power) : 8 * std::pow(1024, power);
    rows.push_back({match.text(1) == "SUM",
                    heading && match.groups[0].data() > heading.groups[0].data(),
                    match.number(3).value_or(0) - match.number(2).value_or(0),
                    match.number(4).value_or(0) * scale, match.groups[7]});
  }
  return rows;
}

template <class Test>
RateRows rows_where(RateRows rows, Test test) {
  std::erase_if(rows, [&](const RateRow& row) { return !test(row); });
  return rows;
}

RateRows rows_of_end(const RateRows& rows, std::string_view end) {
  return rows_where(rows, [&](const RateRow& row) { return contains(row.rest, end); });
}

double mean_of_intervals(const RateRows& rows) {
  double bits = 0;
  double seconds = 0;
  for (const RateRow& row : rows) {
    if (row.is_summary || contains(row.rest, "omitted") || contains(row.rest, "sender") ||
        contains(row.rest, "receiver"))
      continue;
    bits += row.bits_per_second * row.seconds;
    seconds += row.seconds;
  }
  return seconds > 0 ? bits / seconds : 0;
}

void add_totals(std::string_view text, const RateRows& rows, ToolResult& result) {
  const bool is_server = text.starts_with("Accepted");
  const bool is_reverse = contains(text, "Reverse mode");
  const RateRows sent = rows_of_end(rows, "sender");
  RateRows totals = rows_of_end(rows, "receiver");
  // Before 3.2, a UDP test ends with one row. On the client, it is for what was sent.
  const bool is_as_sent = totals.empty() && find_in(text, R"(Sent \d+ datagrams)");
  if (totals.empty() && sent.empty() && (is_as_sent || is_server)) {
    totals = rows_where(rows, [&](const RateRow& row) {
      return row.percent_lost() && (row.is_summary || (is_as_sent && !is_reverse));
    });
  }
  // A server that sent does not learn what arrived. It prints no row for that, or zero.
  const bool server_sent =
      is_server && !sent.empty() &&
      (totals.empty() || (totals[0].bits_per_second == 0 && sent[0].bits_per_second > 0));
  if (server_sent) totals = sent;
  if (totals.size() != 1) {
    return result.mark_unreadable(totals.empty() ? "it is cut short, before the receiver's total"
                                                 : "the rows of several tests are mixed");
  }
  const std::optional<double> lost = server_sent ? std::nullopt : totals[0].percent_lost();
  double rate = totals[0].bits_per_second * (is_as_sent ? 1 - lost.value_or(0) / 100 : 1);
  // Some versions leave a server's totals at zero. A sender's intervals do not say what arrived.
  if (rate == 0 && (is_server || is_reverse)) rate = mean_of_intervals(rows);
  result.add_headline("bitrate", "bit/s", Better::higher, rate);
  static const Pattern retransmits(R"(^\s+(\d+)\s+sender)");
  for (const RateRow& row : sent)
    result.add("retransmits", "", Better::lower, retransmits.first(row.rest).number());
  result.add("packet_loss", "%", Better::lower, lost);
  if (rate == 0) result.failure = "nothing was received";
}

std::string error_in(std::string_view text) {
  static const Pattern error(R"(iperf3: ((?:error|interrupt) - .*|the client has .*))");
  return error.first(text).text();
}

ToolResult read_text_test(std::string_view text) {
  static const Pattern stream(R"(\[\s*\d+\]\s+local )");
  ToolResult result{.benchmark = "network", .failure = error_in(text)};
  result.set("server", find_in(text, R"(Connecting to host (\S+),)").text());
  if (!result.failure.empty()) return result;
  const size_t streams = stream.all(text).size();
  const bool is_both_ways = contains(text, "[TX-C]") || contains(text, "[RX-S]");
  result.set("protocol", contains(text, "Datagrams") ? "UDP" : "TCP");
  if (streams > 0) result.set("streams", std::to_string(is_both_ways ? streams / 2 : streams));
  result.set("reverse", contains(text, "Reverse mode") ? "true" : "false");
  const bool has_sums = streams > (is_both_ways ? 2U : 1U) || contains(text, "[SUM]");
  add_totals(
      text, rows_where(rate_rows(text), [&](const RateRow& row) { return row.is_sum == has_sums; }),
      result);
  return result;
}

}  // namespace

ToolOutput read_iperf3_text(std::string_view text) {
  static const Pattern start("Connecting to host |Accepted connection from ");
  static const Pattern end("iperf Done|Server listening on|Server output:");
  ToolOutput output;
  std::vector<std::string_view> sections = start.sections(text);
  if (sections.empty()) {
    output.add(read_text_test(text));
    return output;
  }
  bool is_repeat = false;
  for (const std::string_view section : sections) {
    const Match ending = end.first(section);
    const size_t length = ending ? ending.groups[0].data() - section.data() : section.size();
    const std::string_view after = section.substr(length);
    // --get-server-output repeats the test as the server saw it.
    if (!is_repeat || !section.starts_with("Accepted")) {
      ToolResult& result = output.add(read_text_test(section.substr(0, length)));
      if (!contains(after, "Server output:") && !rows_of_end(rate_rows(after), "receiver").empty())
        result.mark_unreadable("the rows of several tests are mixed");
    }
    is_repeat = contains(after, "Server output:");
    // A client that cannot connect prints only its error. A server is always ended by a signal.
    const std::string error = after.starts_with("iperf Done") ? error_in(after) : "";
    if (!error.empty()) output.add({.benchmark = "network", .failure = error});
  }
  // Standard error is not buffered, so in a file it can come before the test that it ended.
  const std::string error = error_in(text.substr(0, sections[0].data() - text.data()));
  ToolResult& first = output.results[0];
  if (!error.empty() && first.is_unreadable) {
    first = {.benchmark = "network", .described = first.described, .failure = error};
  } else if (!error.empty()) {
    first.warn(code::kToolWarning, "Before this test, iperf3 said: " + error);
  }
  return output;
}

}  // namespace wattmark
