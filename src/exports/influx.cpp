#include "exports/influx.hpp"

#include <cmath>

#include "exports/influx_refusal.hpp"
#include "model/error.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr size_t kBatch = size_t{512} << 10;

/// VictoriaMetrics reads two backslashes as one. InfluxDB keeps both, and takes even the second to
/// escape a delimiter. So a backslash is doubled only where VictoriaMetrics would take it for an
/// escape, and a space keeps a final one away from the delimiter.
void append_escaped(std::string& line, std::string_view name, std::string_view delimiters) {
  // The protocol has no way to write a newline.
  std::string text = replace_all(as_label(name.substr(0, 1000)), "\n", " ");
  if (text.ends_with('\\')) text += ' ';
  for (size_t i = 0; i < text.size(); ++i) {
    const bool looks_like_escape = text[i] == '\\' && contains(",= \\", {&text[i + 1], 1});
    if (looks_like_escape || contains(delimiters, {&text[i], 1})) line += '\\';
    line += text[i];
  }
}

/// Servers spell `precision` differently, and InfluxDB 1 takes a spelling that it does not know for
/// nanoseconds. Without the parameter, they all expect nanoseconds.
std::string url_for_writing(const std::string& given) {
  const size_t query = std::min(given.find('?'), given.size());
  std::string url = given.substr(0, query);
  const size_t path = std::min(url.find('/', url.find("//") + 2), query);
  if (query - path <= 1) url.replace(path, query - path, "/write");
  if (query == given.size()) return url;
  char separator = '?';
  for (const std::string_view parameter : split(std::string_view(given).substr(query + 1), '&')) {
    if (parameter.starts_with("precision=")) continue;
    url.append(1, std::exchange(separator, '&')).append(parameter);
  }
  return url;
}

}  // namespace

InfluxOutlet::InfluxOutlet(const InfluxServer& server, ShouldRetry should_retry)
    : server_(server),
      request_{.url = url_for_writing(server.url),
               .headers = {"Content-Type: text/plain; charset=utf-8", "Expect:"},
               .timeout = Seconds(15),
               .largest_reply = size_t{1} << 20,
               .user = server.user,
               .password = server.password,
               .checks_certificate = server.checks_certificate,
               .avoids_proxy = true},
      should_retry_(std::move(should_retry)) {
  if (!server.token.empty()) request_.headers.push_back("Authorization: Token " + server.token);
}

void InfluxOutlet::add(const Observation& observation) {
  Named<double> fields;
  Named<std::string> tags = observation.labels;
  for (const Observation::Value& value : observation.values) {
    const SeriesValue series = as_series(observation, value);
    fields.emplace_back(series.field, series.number);
    append(tags, series.labels);
  }
  add_line("wattmark_" + observation.scope, tags, fields, observation.unix_time);
}

void InfluxOutlet::add_line(std::string_view measurement, const Named<std::string>& tags,
                            const Named<double>& fields, Seconds unix_time) {
  if (fields.empty()) return;
  std::string& lines = request_.body;
  // A line that starts with '#' is a comment.
  if (measurement.starts_with('#')) lines += '_';
  append_escaped(lines, measurement, ", ");
  for (const auto& [name, value] : tags) {
    if (!value.empty()) append_escaped(lines.append(",").append(name).append("="), value, ",= ");
  }
  for (size_t i = 0; i < fields.size(); ++i)
    lines += strf("{}{}={}", i == 0 ? ' ' : ',', fields[i].first, fields[i].second);
  // A double holds the time to a microsecond, and no finer.
  lines += strf(" {:.0f}000\n", std::round(unix_time.value * 1e6));
  ++waiting_;
  if (lines.size() >= kBatch) flush();
}

void InfluxOutlet::flush() {
  for (int failures = 1; waiting_ > 0; ++failures) {
    const HttpReply reply = http_send(request_);
    if (reply.status / 100 == 2) break;
    const bool is_temporary =
        reply.status == 0 || reply.status == 408 || reply.status == 429 || reply.status >= 500;
    const std::string refusal = describe_refusal(reply, server_);
    if (!is_temporary || !should_retry_(refusal, failures)) throw Error("{}", refusal);
  }
  sent_ += std::exchange(waiting_, 0);
  request_.body.clear();
}

}  // namespace wattmark
