// One HTTP request at a time, with its whole reply.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/units.hpp"

namespace wattmark {

struct HttpRequest {
  std::string url;
  std::vector<std::string> headers;
  Seconds timeout;
  size_t largest_reply = 0;  ///< In bytes, once unpacked.
  std::string body;          ///< If there is one, it is posted.
  std::string user;          ///< For basic authentication.
  std::string password;
  bool checks_certificate = true;
  /// If so, plain HTTP to loopback bypasses any proxy, as it must when it carries a secret.
  bool avoids_proxy = false;
};

struct HttpReply {
  int status = 0;  ///< 0 if no complete reply arrived.
  std::string body;
  std::optional<Seconds> retry_after;
  std::string failure;  ///< Why there is no answer.
};

/// Follows no redirection, which could carry a header to another host.
HttpReply http_send(const HttpRequest& request);

/// The status of a quick GET, to see whether a server is up. 0 if it gives none.
int http_status_of(const std::string& url);

/// Without a user, a password or a query, so that it can be shown.
std::string without_secrets(std::string url);

/// Whether it is http:// to this machine itself.
bool is_plain_loopback(const std::string& url);

/// Whether what is sent there is encrypted, or never leaves this machine.
bool is_secure_url(const std::string& url);

}  // namespace wattmark
