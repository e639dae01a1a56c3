#include "measure/followers.hpp"

#include <sys/resource.h>

#include <csignal>

#include "os/clock.hpp"

namespace wattmark {
namespace {

constexpr Seconds kFollowerPatience{2};
constexpr std::string_view kDone = "done";

void end(int& pid) {
  if (pid <= 0) return;
  kill(pid, SIGKILL);
  reap_within(std::exchange(pid, -1), Seconds(0.1));
}

}  // namespace

bool FollowerLink::wait(Seconds time) {
  is_complete_ = is_complete_ || wait_until_readable(socket_.get(), time);
  return is_complete_;
}

Followers::Followers(const std::vector<Follower>& all, const RunFolder& folder,
                     const RunHeader& header)
    : folder_(folder) {
  for (const Follower& follower : all) {
    Ends ends = make_message_pair();
    const int pid = fork_helper("wm-follower", {ends.theirs.get()}, [&] {
      setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 5);
      FollowerLink link(ends.theirs);
      try {
        follower.body(folder, header, link);
        send_message(ends.theirs, kDone);
      } catch (const std::exception& error) {
        link.report(error.what());
      }
      // A socket that closes with a message unread takes its own last words with it.
      receive_message(ends.theirs);
    });
    children_.push_back({&follower, std::move(ends.ours), pid});
  }
}

Followers::~Followers() {
  for (Child& child : children_) end(child.pid);
}

std::vector<int> Followers::pids() const {
  std::vector<int> all;
  all.reserve(children_.size());
  for (const Child& child : children_) all.push_back(child.pid);
  return all;
}

bool Followers::collect(const Exit& exit) {
  return std::any_of(children_.begin(), children_.end(),
                     [&](Child& child) { return child.pid == exit.pid && (child.pid = -1) < 0; });
}

std::vector<Notice> Followers::finish() {
  for (const Child& child : children_) send_message(child.socket, "finish");
  const Seconds deadline = boot_time() + kFollowerPatience;
  std::vector<Notice> warnings;
  for (Child& child : children_) {
    std::string latest = "!it did not finish in time";
    while (wait_until_readable(child.socket.get(), std::max(deadline - boot_time(), Seconds(0)))) {
      const std::string message = receive_message(child.socket).value_or("");
      if (message.empty()) break;
      latest = message;
    }
    end(child.pid);
    if (latest != kDone && child.follower->on_failure)
      warnings.push_back(child.follower->on_failure(folder_.path, latest.substr(1)));
  }
  return warnings;
}

}  // namespace wattmark
