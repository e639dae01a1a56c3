// This machine's network interfaces and their addresses.
#pragma once

#include <string>

namespace wattmark {

/// These three return "" if there is none.
std::string own_address_towards(const std::string& server);
std::string interface_with(const std::string& address);
/// Its IPv4 address, or else an IPv6 one that other machines can use.
std::string address_of_interface(const std::string& name);

/// A TCP port of loopback that nothing uses at this moment.
int free_port();

/// The name of the process that listens on this TCP port. Empty if none does that we can see.
std::string program_listening_on(int port);

}  // namespace wattmark
