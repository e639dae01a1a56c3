#include "exports/influx.hpp"

#include <cmath>

#include "model/error.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr size_t kBatch = size_t{512} << 10;

void append_escaped(std::string& line, std::string_view text, std::string_view special) {
  for (const char c : as_label(text.substr(0, 1000))) {
    // The protocol has no way to write a newline.
    const char plain = c == '\n' ? ' ' : c;
    if (special.find(plain) != std::string_view::npos) line += '\\';
    line += plain;
  }
}

int decimals_for(const std::string& url) {
  for (const std::string_view part : split(std::string_view(url).substr(url.find('?') + 1), '&')) {
    if (!part.starts_with("precision=") || part.substr(10).starts_with('n')) continue;
    if (part == "precision=s") return 0;
    if (part == "precision=ms") return 3;
    if (part.starts_with("precision=u")) return 6;
    throw Error("the precision in the server's URL must be s, ms, us or ns");
  }
  return 9;
}

std::string problem_with(const HttpReply& reply) {
  if (reply.status == 0) return reply.failure;
  const char* hint = "";
  if (reply.status == 401 || reply.status == 403)
    hint = ": check the user and password, or the token";
  if (reply.status == 404)
    hint = ": the URL must be the whole one for writing, such as /write?db=gpus";
  if (reply.status / 100 == 3) hint = ": give the address that it redirects to";
  // The reply's body is left out, since a proxy may repeat the URL in it.
  return strf("it answered {}{}", reply.status, hint);
}

}  // namespace

InfluxOutlet::InfluxOutlet(const InfluxServer& server, ShouldRetry should_retry)
    : request_{.url = server.url,
               .headers = {"Content-Type: text/plain; charset=utf-8", "Expect:"},
               .timeout = Seconds(15),
               .largest_reply = size_t{1} << 20,
               .user = server.user,
               .password = server.password,
               .checks_certificate = server.checks_certificate,
               .has_secret = true},
      should_retry_(std::move(should_retry)),
      decimals_(decimals_for(server.url)) {
  if (!server.token.empty()) request_.headers.push_back("Authorization: Token " + server.token);
  std::string& url = request_.url;
  const size_t query = std::min(url.find('?'), url.size());
  const size_t path = std::min(url.find('/', url.find("//") + 2), query);
  if (query - path <= 1) url.replace(path, query - path, "/write");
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
  append_escaped(lines, measurement, ", \\");
  for (const auto& [name, value] : tags) {
    if (!value.empty()) append_escaped(lines.append(",").append(name).append("="), value, ",= \\");
  }
  for (size_t i = 0; i < fields.size(); ++i)
    lines += strf("{}{}={}", i == 0 ? ' ' : ',', fields[i].first, fields[i].second);
  const double whole = std::round(unix_time.value * std::pow(10, std::min(decimals_, 6)));
  lines += strf(" {:.0f}{}\n", whole, decimals_ > 6 ? "000" : "");
  ++waiting_;
  if (lines.size() >= kBatch) flush();
}

void InfluxOutlet::flush() {
  for (int failures = 1; waiting_ > 0; ++failures) {
    const HttpReply reply = http_send(request_);
    if (reply.status / 100 == 2) break;
    const bool is_temporary =
        reply.status == 0 || reply.status == 408 || reply.status == 429 || reply.status >= 500;
    if (!is_temporary || !should_retry_(problem_with(reply), failures))
      throw Error("{}", problem_with(reply));
  }
  sent_ += std::exchange(waiting_, 0);
  request_.body.clear();
}

}  // namespace wattmark
