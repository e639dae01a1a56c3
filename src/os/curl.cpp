#include "os/curl.hpp"

#include "model/run.hpp"
#include "model/strf.hpp"
#include "os/environment.hpp"
#include "os/http.hpp"
#include "os/library.hpp"

namespace wattmark {

Curl::Curl() {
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
  library.resolve("curl_multi_init", multi_init);
  library.resolve("curl_multi_setopt", multi_set);
  library.resolve("curl_multi_add_handle", multi_add);
  library.resolve("curl_multi_remove_handle", multi_remove);
  library.resolve("curl_multi_socket_action", multi_act);
  library.resolve("curl_multi_info_read", multi_message);
  library.resolve("curl_multi_cleanup", multi_clean_up);
}

const Curl& curl() {
  static const Curl loaded;
  return loaded;
}

CurlHandle curl_handle_for(const std::string& url, bool avoids_proxy) {
  CurlHandle handle(curl().init(), curl().clean_up);
  const auto set = [&](CURLoption option, auto value) { curl().set(handle.get(), option, value); };
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_USERAGENT, strf("wattmark/{}", program_version()).c_str());
  set(CURLOPT_NOSIGNAL, 1L);
#if LIBCURL_VERSION_NUM >= 0x075700
  // Without this, a time-out still waits for a name server that does not answer.
  set(CURLOPT_QUICK_EXIT, 1L);
#endif
  if (avoids_proxy && is_plain_loopback(without_secrets(url))) set(CURLOPT_PROXY, "");
  // The curl program reads these, and the library does not.
  for (const char* variable : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
    const std::string file = environment_variable(variable).value_or("");
    if (!file.empty()) set(CURLOPT_CAINFO, file.c_str());
  }
  return handle;
}

CurlHeaders curl_headers(const std::vector<std::string>& headers) {
  curl_slist* list = nullptr;
  for (const std::string& header : headers) list = curl().append(list, header.c_str());
  return {list, curl().free_list};
}

std::string describe_curl_error(CURLcode code) {
  switch (code) {
    case CURLE_COULDNT_RESOLVE_HOST: return "its name was not found; is this machine offline?";
    case CURLE_PEER_FAILED_VERIFICATION:
      return "its certificate is not trusted; SSL_CERT_FILE can name your site's authority";
    default: return curl().describe(code);
  }
}

}  // namespace wattmark
