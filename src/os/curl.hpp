// The system's libcurl, which knows the site's proxies and certificates. It is loaded on first use,
// because linking it would cost every start 7 ms and 7 MiB.
#pragma once

#include <curl/curl.h>

#include <memory>
#include <string>
#include <vector>

namespace wattmark {

/// Its functions, which are all null if it is not installed.
struct Curl {
  Curl();

  CURL* (*init)() = nullptr;
  CURLcode (*set)(CURL*, CURLoption, ...) = nullptr;
  CURLcode (*perform)(CURL*) = nullptr;
  CURLcode (*get)(CURL*, CURLINFO, ...) = nullptr;
  void (*clean_up)(CURL*) = nullptr;
  const char* (*describe)(CURLcode) = nullptr;
  curl_slist* (*append)(curl_slist*, const char*) = nullptr;
  void (*free_list)(curl_slist*) = nullptr;

  CURLM* (*multi_init)() = nullptr;
  CURLMcode (*multi_set)(CURLM*, CURLMoption, ...) = nullptr;
  CURLMcode (*multi_add)(CURLM*, CURL*) = nullptr;
  CURLMcode (*multi_remove)(CURLM*, CURL*) = nullptr;
  CURLMcode (*multi_act)(CURLM*, curl_socket_t, int, int*) = nullptr;
  CURLMsg* (*multi_message)(CURLM*, int*) = nullptr;
  CURLMcode (*multi_clean_up)(CURLM*) = nullptr;
};

const Curl& curl();

using CurlHandle = std::unique_ptr<CURL, void (*)(CURL*)>;
using CurlHeaders = std::unique_ptr<curl_slist, void (*)(curl_slist*)>;

/// These two require that libcurl is installed. The handle has the options that every request of
/// ours shares. With `avoids_proxy`, plain HTTP to loopback bypasses any proxy.
CurlHandle curl_handle_for(const std::string& url, bool avoids_proxy);
CurlHeaders curl_headers(const std::vector<std::string>& headers);

/// libcurl's longer messages are not used, since they can hold a proxy's password.
std::string describe_curl_error(CURLcode code);

}  // namespace wattmark
