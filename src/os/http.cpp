#include "os/http.hpp"

#include "model/strf.hpp"
#include "os/curl.hpp"

namespace wattmark {
namespace {

struct BodyBuffer {
  std::string* body;
  size_t limit;

  static size_t take(char* bytes, size_t /*one*/, size_t count, void* self) {
    const auto& [body, limit] = *static_cast<BodyBuffer*>(self);
    if (body->size() + count > limit) return 0;
    body->append(bytes, count);
    return count;
  }
};

std::string describe_failure(CURLcode code, const HttpRequest& request) {
  switch (code) {
    case CURLE_OPERATION_TIMEDOUT: return strf("no answer within {:g} s", request.timeout.value);
    case CURLE_WRITE_ERROR: return strf("its reply is over {} MiB", request.largest_reply >> 20);
    default: return describe_curl_error(code);
  }
}

}  // namespace

bool is_plain_loopback(const std::string& url) {
  for (const std::string_view host : {"http://127.0.0.1", "http://localhost", "http://[::1]"}) {
    if (!url.starts_with(host)) continue;
    const size_t end = url.find_first_not_of(":0123456789", host.size());
    const bool has_port_only = end == host.size() || url[host.size()] == ':';
    return url.size() == host.size() ||
           (has_port_only && (end == std::string::npos || url[end] == '/'));
  }
  return false;
}

HttpReply http_send(const HttpRequest& request) {
  if (curl().init == nullptr) return {.failure = "libcurl is not installed"};
  const CurlHeaders headers = curl_headers(request.headers);
  const CurlHandle session = curl_handle_for(request.url, request.avoids_proxy);

  HttpReply reply;
  BodyBuffer buffer{&reply.body, request.largest_reply};
  const auto set = [&](CURLoption option, auto value) { curl().set(session.get(), option, value); };
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_ACCEPT_ENCODING, "");
  set(CURLOPT_TIMEOUT_MS, std::max(1L, static_cast<long>(request.timeout.value * 1000)));
  set(CURLOPT_WRITEFUNCTION, &BodyBuffer::take);
  set(CURLOPT_WRITEDATA, &buffer);
  if (!request.body.empty()) {
    set(CURLOPT_POSTFIELDSIZE, static_cast<long>(request.body.size()));
    set(CURLOPT_POSTFIELDS, request.body.data());
  }
  if (!request.user.empty() || !request.password.empty()) {
    set(CURLOPT_USERNAME, request.user.c_str());
    set(CURLOPT_PASSWORD, request.password.c_str());
  }
  if (!request.checks_certificate) {
    set(CURLOPT_SSL_VERIFYPEER, 0L);
    set(CURLOPT_SSL_VERIFYHOST, 0L);
  }

  const CURLcode code = curl().perform(session.get());
  if (code != CURLE_OK) return {.failure = describe_failure(code, request)};
  long status = 0;
  curl().get(session.get(), CURLINFO_RESPONSE_CODE, &status);
  reply.status = static_cast<int>(status);
  curl_off_t wait = 0;
  if (curl().get(session.get(), CURLINFO_RETRY_AFTER, &wait) == CURLE_OK && wait > 0)
    reply.retry_after = Seconds(static_cast<double>(wait));
  return reply;
}

int http_status_of(const std::string& url) {
  return http_send(
             {.url = url, .timeout = Seconds(5), .largest_reply = 1 << 20, .avoids_proxy = true})
      .status;
}

std::string without_secrets(std::string url) {
  const size_t host = url.find("//") == std::string::npos ? 0 : url.find("//") + 2;
  if (const size_t at = url.rfind('@'); at != std::string::npos && at >= host) {
    // An '@' in the query is part of a password there.
    if (url.find('?') > at) url.erase(host, at + 1 - host);
  }
  return url.substr(0, url.find('?'));
}

bool is_secure_url(const std::string& url) {
  return url.starts_with("https://") || is_plain_loopback(url);
}

}  // namespace wattmark
