// Many HTTP posts at once on one thread: libcurl's multi interface, driven by epoll, so that the
// cost of a chunk does not grow with the number of streams.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "os/curl.hpp"
#include "os/descriptor.hpp"

namespace wattmark::serving {

struct EndedTransfer {
  int id = 0;
  int status = 0;      ///< 0 if the server gave none.
  std::string broken;  ///< Why it did not end properly, if it did not.
};

class Transfers {
 public:
  /// Receives a transfer's bytes as they arrive. It returns false to end the transfer.
  using Receiver = std::function<bool(std::string_view)>;

  /// Throws if libcurl is not installed.
  Transfers(std::string url, const std::vector<std::string>& headers, int most_at_once);
  Transfers(const Transfers&) = delete;
  Transfers& operator=(const Transfers&) = delete;
  ~Transfers();

  void start(int id, std::string body, Receiver receiver);
  EndedTransfer stop(int id, std::string why);

  /// Waits until something happens or the boot clock reaches `deadline`, and deals with it.
  std::vector<EndedTransfer> advance(Seconds deadline);

 private:
  struct Transfer {
    int id = 0;
    std::string body;
    Receiver receiver;
    CurlHandle handle;
  };

  static size_t receive(char* bytes, size_t one, size_t count, void* transfer);
  static int watch(CURL* handle, curl_socket_t socket, int what, void* self, void* unused);
  static int set_timer(CURLM* multi, long milliseconds, void* self);
  void act(curl_socket_t socket, int events);

  std::string url_;
  Descriptor epoll_;
  CurlHeaders headers_;
  CURLM* multi_;
  std::optional<Seconds> timer_;
  std::map<int, Transfer> transfers_;
};

}  // namespace wattmark::serving
