#include "run/followers.hpp"

#include "os/clock.hpp"
#include "os/log.hpp"

namespace wattmark {
namespace {

constexpr Seconds kFollowerTimeout{2};
constexpr std::string_view kDone = "done";

}  // namespace

bool FollowerLink::wait(Seconds time) {
  is_complete_ = is_complete_ || wait_until_readable(socket_.get(), time);
  return is_complete_;
}

Followers::Followers(const std::vector<Follower>& all, const RunFolder& folder,
                     const RunHeader& header)
    : followers_(all), folder_(folder) {
  for (const Follower& follower : all) {
    processes_.emplace_back("wm-follower", [&](const Descriptor& socket) {
      lower_own_priority();
      log_to_file(folder.log());
      FollowerLink link(socket);
      try {
        follower.body(folder, header, link);
        send_message(socket, kDone);
      } catch (const std::exception& error) {
        link.report(error.what());
      }
      // If a socket closes with a message unread, what it sent last is lost.
      receive_message(socket);
    });
  }
}

Diagnostics Followers::finish() {
  for (const HelperProcess& process : processes_) send_message(process.socket, "finish");
  const Seconds deadline = boot_time() + kFollowerTimeout;
  Diagnostics warnings;
  for (size_t i = 0; i < processes_.size(); ++i) {
    const Descriptor& socket = processes_[i].socket;
    std::string latest = "!it did not finish in time";
    while (wait_until_readable(socket.get(), std::max(deadline - boot_time(), Seconds(0)))) {
      const std::string message = receive_message(socket).value_or("");
      if (message.empty()) break;
      latest = message;
    }
    processes_[i].stop();
    if (latest != kDone && followers_[i].on_failure)
      warnings.push_back(followers_[i].on_failure(folder_.path, latest.substr(1)));
  }
  return warnings;
}

}  // namespace wattmark
