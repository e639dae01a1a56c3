// The coordinator's end of a connection to each node.
//
// One connection lasts the whole run. That gives progress, rounds that start together and results
// as they grow, and an agent that loses it ends what it started.
#pragma once

#include <map>

#include "cluster/nodes.hpp"
#include "cluster/wire.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/signals.hpp"

namespace wattmark {

struct Member {
  Node node;  ///< Its `trouble` is set once it is lost.
  int pid = -1;
  Descriptor socket;
  Descriptor errors;
  Inbox inbox;
  std::string_view package;  ///< What it has yet to be sent of the crew's, ahead of `outbox`.
  std::string outbox;
  Seconds heard;
  bool has_begun = false;
  bool is_ready = false;
  bool is_busy = false;
  std::string latest;  ///< What it last said.
  int status = 0;      ///< Of its last task.
  std::string last_words;

  bool is_usable() const { return is_ready && node.trouble.empty(); }
  std::string_view unsent() const { return package.empty() ? outbox : package; }
};

class Crew {
 public:
  using Progress = std::function<void(const std::string& node, const std::string& words)>;

  /// Results go under `set`. `package` is a tarball to copy instead of this program.
  Crew(std::vector<Node> nodes, Path set, const Path& package, Progress progress);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() { dismiss(); }

  /// Returns when each is ready or lost.
  void connect();
  void send(Member& member, const Message& message);
  /// A message that ends in "done".
  void assign(Member& member, const Message& task);
  /// Returns early if interrupted.
  void wait_until(const std::function<bool()>& condition);
  void wait_for_all();
  /// Stops whatever runs, takes its results, and closes the connections.
  void dismiss();

  std::vector<Member> members;
  std::optional<int> interruption;
  /// Children that are not connections, and a descriptor to watch, are the caller's.
  std::function<void(const Exit&)> on_exit;
  int watched = -1;

 private:
  void begin(Member& member);
  void step();
  void listen(Member& member);
  void take(Member& member, const Message& message);
  void save(Member& member, const Message& message);
  void lose(Member& member, const std::string& why);

  SignalQueue signals_{SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
  Path set_;
  std::string package_;  ///< A tar of `bin`.
  std::string label_;    ///< Tells this package from others that a node has.
  bool is_own_package_;
  Progress progress_;
  bool is_dismissed_ = false;
};

}  // namespace wattmark
