#include "os/local_socket.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstddef>

#include "model/error.hpp"

namespace wattmark {
namespace {

constexpr int kSocketType = SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC;

ucred credentials_of(const Descriptor& connection) {
  ucred peer{.uid = static_cast<uid_t>(-1)};
  socklen_t size = sizeof peer;
  getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer;
}

Descriptor only_if_ours(Descriptor connection) {
  if (!connection || credentials_of(connection).uid == geteuid()) return connection;
  errno = EACCES;
  return {};
}

}  // namespace

LocalAddress::LocalAddress(std::string_view address) {
  if (address.size() >= sizeof storage.sun_path)
    throw Error("{} is too long to be the name of a socket", address);
  const size_t first = address.starts_with('/') ? 0 : 1;
  size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + first +
                                address.copy(storage.sun_path + first, address.size()));
}

Descriptor listen_at(std::string_view address) {
  const LocalAddress own(address);
  Descriptor listener(socket(AF_UNIX, kSocketType, 0));
  if (bind(listener.get(), own.get(), own.size) != 0 || listen(listener.get(), SOMAXCONN) != 0)
    return {};
  return listener;
}

Descriptor connect_to(std::string_view address) {
  const LocalAddress other(address);
  Descriptor connection(socket(AF_UNIX, kSocketType, 0));
  if (connect(connection.get(), other.get(), other.size) != 0) return {};
  return only_if_ours(std::move(connection));
}

Descriptor accept_from(const Descriptor& listener) {
  return only_if_ours(
      Descriptor(accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)));
}

int peer_of(const Descriptor& connection) {
  return credentials_of(connection).pid;
}

}  // namespace wattmark
