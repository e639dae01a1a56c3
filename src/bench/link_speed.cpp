// Compares a measured bit rate with the rated speed of the interface that carried it.

#include <ifaddrs.h>
#include <netdb.h>
#include <sys/socket.h>

#include "bench/step.hpp"
#include "model/strf.hpp"
#include "os/environment.hpp"
#include "text/numbers.hpp"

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

/// Connecting a datagram socket looks the route up and sends nothing.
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

class LinkSpeedStep : public Step {
 public:
  std::vector<std::string> parameters() const override { return {"server"}; }

  std::string plan(const std::string&, const Machine& machine, Values& values) override {
    server_ = values["server"];
    sysfs_ = machine.sysfs;
    // `cluster` sets this to the name of the server's node.
    if (const auto peer = environment_variable("WATTMARK_PEER")) values.set("peer", *peer);
    return "";
  }

  void set_up(const std::function<bool()>&) override {
    interface_ = interface_with(own_address_towards(server_));
    megabits_ =
        parse_number(read_attribute(sysfs_ / "class/net" / interface_ / "speed").value_or(""))
            .value_or(0);
  }

  void after_trial(const Path&, ToolResult& result) override {
    const auto rate = std::ranges::find(result.metrics, "bitrate", &Reported::name);
    if (rate == result.metrics.end()) return;
    Reported share{"link_share", "%", Better::higher};
    if (megabits_ > 0 && rate->value) share.value = *rate->value / (megabits_ * 1e6) * 100;
    if (!share.value)
      share.reason =
          strf("the interface {} has no rated speed", interface_.empty() ? "used" : interface_);
    result.metrics.push_back(share);
    if (megabits_ > 0) result.add("link_speed", "bit/s", Better::neither, megabits_, 1e6);
  }

 private:
  std::string server_;
  Path sysfs_;
  std::string interface_;
  double megabits_ = 0;
};

}  // namespace

std::unique_ptr<Step> make_link_speed_step() {
  return std::make_unique<LinkSpeedStep>();
}

}  // namespace wattmark
