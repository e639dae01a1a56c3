// Connections between two processes of one user on this machine, for `send_message` and
// `receive_message`. Nothing here blocks.
//
// An address that starts with '/' is a path. Any other is a name in Linux's abstract namespace,
// which every user can claim, so both ends check who the other is.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <string_view>

#include "os/descriptor.hpp"

namespace wattmark {

struct LocalAddress {
  sockaddr_un storage{.sun_family = AF_UNIX};
  socklen_t size = 0;

  /// Throws if it is too long.
  explicit LocalAddress(std::string_view address);
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
};

/// These are invalid on failure, with errno set.
Descriptor listen_at(std::string_view address);
Descriptor connect_to(std::string_view address);
Descriptor accept_from(const Descriptor& listener);

/// The process at the other end, or 0.
int peer_of(const Descriptor& connection);

}  // namespace wattmark
