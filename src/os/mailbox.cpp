#include "os/mailbox.hpp"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdint>

#include "model/error.hpp"
#include "os/local_socket.hpp"

namespace wattmark {
namespace {

std::string random_hex() {
  uint64_t bits = 0;
  if (getrandom(&bits, sizeof bits, 0) != sizeof bits) {
    throw Error("cannot get random numbers: {}", describe_errno(errno));
  }
  return strf("{:016x}", bits);
}

}  // namespace

Descriptor claim_name(std::string_view name) {
  Descriptor claim(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  const LocalAddress address(name);
  if (bind(claim.get(), address.get(), address.size) != 0) claim.close();
  return claim;
}

Mailbox::Mailbox()
    : name_("wattmark-" + random_hex()),
      secret_(random_hex()),
      socket_(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)) {
  const LocalAddress own(name_);
  if (!socket_ || bind(socket_.get(), own.get(), own.size) != 0) {
    throw Error("cannot make a socket for marks: {}", describe_errno(errno));
  }
}

std::optional<std::string> Mailbox::next() {
  const std::optional<std::string> message = receive_message(socket_);
  if (!message || !message->starts_with(secret_)) return std::nullopt;
  return message->substr(secret_.size());
}

int post(std::string_view address, std::string_view message) {
  if (address.starts_with('/')) {
    const Descriptor pipe(open(std::string(address).c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
    return pipe ? write_all(pipe.get(), strf("mark {}", message) + '\0') : errno;
  }
  const size_t colon = address.find(':');
  if (colon >= sizeof(sockaddr_un::sun_path)) return EINVAL;
  const Descriptor sender(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (!sender) return errno;
  const timeval timeout{.tv_sec = 2};
  setsockopt(sender.get(), SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
  const LocalAddress to(address.substr(0, colon));
  const std::string packet = strf("{}{}", address.substr(colon + 1), message);
  return sendto(sender.get(), packet.data(), packet.size(), 0, to.get(), to.size) < 0 ? errno : 0;
}

}  // namespace wattmark
