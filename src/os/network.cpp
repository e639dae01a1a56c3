#include "os/network.hpp"

#include <ifaddrs.h>
#include <netdb.h>
#include <sys/socket.h>

#include <array>
#include <fstream>
#include <set>
#include <sstream>

#include "model/error.hpp"
#include "os/files.hpp"

namespace wattmark {
namespace {

std::string address_text(const sockaddr* address) {
  std::array<char, NI_MAXHOST> text{};
  if (address == nullptr) return "";
  const socklen_t size = address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
  if (getnameinfo(address, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) != 0)
    return "";
  return text.data();
}

/// As the links in /proc/PID/fd name them.
std::set<std::string> sockets_listening_on(int port) {
  constexpr std::string_view kListening = "0A";
  std::set<std::string> sockets;
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream file(table);
    for (std::string line; std::getline(file, line);) {
      std::istringstream row(line);
      std::array<std::string, 10> cells;
      for (std::string& cell : cells) row >> cell;
      if (cells[1].ends_with(strf(":{:04X}", port)) && cells[3] == kListening)
        sockets.insert(strf("socket:[{}]", cells[9]));
    }
  }
  return sockets;
}

}  // namespace

// Connecting a datagram socket looks the route up and sends nothing.
std::string own_address_towards(const std::string& server) {
  const addrinfo hints{.ai_socktype = SOCK_DGRAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(server.c_str(), "9", &hints, &found) != 0) return "";
  const Descriptor probe(socket(found->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sockaddr_storage own{};
  socklen_t size = sizeof own;
  auto* address = reinterpret_cast<sockaddr*>(&own);
  const bool is_routed = connect(probe.get(), found->ai_addr, found->ai_addrlen) == 0 &&
                         getsockname(probe.get(), address, &size) == 0;
  const std::string server_address = address_text(found->ai_addr);
  freeaddrinfo(found);
  // Traffic to one of our own addresses goes through loopback.
  if (is_routed && address_text(address) == server_address) return "127.0.0.1";
  return is_routed ? address_text(address) : "";
}

std::string interface_with(const std::string& address) {
  ifaddrs* all = nullptr;
  if (address.empty() || getifaddrs(&all) != 0) return "";
  std::string name;
  for (const ifaddrs* each = all; each != nullptr; each = each->ifa_next) {
    if (address_text(each->ifa_addr) == address) name = each->ifa_name;
  }
  freeifaddrs(all);
  return name.substr(0, name.find(':'));
}

std::string address_of_interface(const std::string& name) {
  ifaddrs* all = nullptr;
  if (getifaddrs(&all) != 0) return "";
  std::string ipv4;
  std::string ipv6;
  for (const ifaddrs* each = all; each != nullptr; each = each->ifa_next) {
    const std::string address = address_text(each->ifa_addr);
    if (each->ifa_name != name || address.empty() || address.starts_with("fe80")) continue;
    std::string& first = each->ifa_addr->sa_family == AF_INET ? ipv4 : ipv6;
    if (first.empty()) first = address;
  }
  freeifaddrs(all);
  return ipv4.empty() ? ipv6 : ipv4;
}

int free_port() {
  const Descriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in own{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof own;
  auto* address = reinterpret_cast<sockaddr*>(&own);
  if (bind(probe.get(), address, size) != 0 || getsockname(probe.get(), address, &size) != 0)
    throw Error("cannot find a free port: {}", describe_errno(errno));
  return ntohs(own.sin_port);
}

std::string program_listening_on(int port) {
  const std::set<std::string> sockets = sockets_listening_on(port);
  if (sockets.empty()) return "";
  for (const std::string& pid : names_in("/proc")) {
    const Path process = Path("/proc") / pid;
    for (const std::string& descriptor : names_in(process / "fd")) {
      std::error_code ignored;
      if (sockets.contains(std::filesystem::read_symlink(process / "fd" / descriptor, ignored)))
        return read_attribute(process / "comm").value_or("");
    }
  }
  return "";
}

}  // namespace wattmark
