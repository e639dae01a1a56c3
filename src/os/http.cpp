#include "os/http.hpp"

#include <curl/curl.h>

#include <memory>

#include "model/run.hpp"
#include "model/strf.hpp"
#include "os/environment.hpp"
#include "os/library.hpp"

namespace wattmark {
namespace {

struct Curl {
  Curl() {
    Library library("libcurl.so.4");
    if (!library) library = Library("libcurl-gnutls.so.4");
    library.resolve("curl_easy_init", init);
    library.resolve("curl_easy_setopt", set);
    library.resolve("curl_easy_perform", perform);
    library.resolve("curl_easy_getinfo", get);
    library.resolve("curl_easy_cleanup", clean_up);
    library.resolve("curl_easy_strerror", describe);
    library.resolve("curl_slist_append", append);
    library.resolve("curl_slist_free_all", free_list);
  }

  CURL* (*init)() = nullptr;
  CURLcode (*set)(CURL*, CURLoption, ...) = nullptr;
  CURLcode (*perform)(CURL*) = nullptr;
  CURLcode (*get)(CURL*, CURLINFO, ...) = nullptr;
  void (*clean_up)(CURL*) = nullptr;
  const char* (*describe)(CURLcode) = nullptr;
  curl_slist* (*append)(curl_slist*, const char*) = nullptr;
  void (*free_list)(curl_slist*) = nullptr;
};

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

/// libcurl's longer messages are not used, since they can hold a proxy's password.
std::string describe_failure(const Curl& curl, CURLcode code, const HttpRequest& request) {
  switch (code) {
    case CURLE_OPERATION_TIMEDOUT: return strf("no answer within {:g} s", request.timeout.value);
    case CURLE_WRITE_ERROR: return strf("its reply is over {} MiB", request.largest_reply >> 20);
    case CURLE_COULDNT_RESOLVE_HOST: return "its name was not found; is this machine offline?";
    case CURLE_PEER_FAILED_VERIFICATION:
      return "its certificate is not trusted; SSL_CERT_FILE can name your site's authority";
    default: return curl.describe(code);
  }
}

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

}  // namespace

HttpReply http_send(const HttpRequest& request) {
  static const Curl curl;
  const std::unique_ptr<CURL, void (*)(CURL*)> session(curl.init != nullptr ? curl.init() : nullptr,
                                                       curl.clean_up);
  if (!session) return {.failure = "libcurl is not installed"};
  curl_slist* list = nullptr;
  for (const std::string& header : request.headers) list = curl.append(list, header.c_str());
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(list, curl.free_list);

  HttpReply reply;
  BodyBuffer buffer{&reply.body, request.largest_reply};
  const auto set = [&](CURLoption option, auto value) { curl.set(session.get(), option, value); };
  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_HTTPHEADER, list);
  set(CURLOPT_USERAGENT, strf("wattmark/{}", program_version()).c_str());
  set(CURLOPT_ACCEPT_ENCODING, "");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_TIMEOUT_MS, std::max(1L, static_cast<long>(request.timeout.value * 1000)));
#if LIBCURL_VERSION_NUM >= 0x075700
  // Without this, a time-out still waits for a name server that does not answer.
  set(CURLOPT_QUICK_EXIT, 1L);
#endif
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
  if (request.has_secret && is_plain_loopback(without_secrets(request.url))) set(CURLOPT_PROXY, "");
  if (!request.checks_certificate) {
    set(CURLOPT_SSL_VERIFYPEER, 0L);
    set(CURLOPT_SSL_VERIFYHOST, 0L);
  }
  // The curl program reads these, and the library does not.
  for (const char* variable : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
    const std::string file = environment_variable(variable).value_or("");
    if (!file.empty()) set(CURLOPT_CAINFO, file.c_str());
  }

  const CURLcode code = curl.perform(session.get());
  if (code != CURLE_OK) return {.failure = describe_failure(curl, code, request)};
  long status = 0;
  curl.get(session.get(), CURLINFO_RESPONSE_CODE, &status);
  reply.status = static_cast<int>(status);
  curl_off_t wait = 0;
  if (curl.get(session.get(), CURLINFO_RETRY_AFTER, &wait) == CURLE_OK && wait > 0)
    reply.retry_after = Seconds(static_cast<double>(wait));
  return reply;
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
