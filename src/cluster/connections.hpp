// The coordinator's end of a connection to each node.
//
// One connection lasts the whole run. That gives progress, rounds that start together and results
// as they grow, and an agent that loses it ends what it started.
#pragma once

#include "cluster/nodes.hpp"
#include "cluster/wire.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/signals.hpp"

namespace wattmark {

struct Connection {
  Node node;  ///< Its `error` is set once it is lost.
  int pid = -1;
  Descriptor socket;
  Descriptor errors;
  Inbox inbox;
  std::string_view package;  ///< The part of the package still to be sent, before `outbox`.
  std::string outbox;
  Seconds last_heard;
  bool is_started = false;
  bool is_ready = false;
  bool is_busy = false;
  std::string last_progress;  ///< Its latest line of progress.
  int status = 0;             ///< Of its last task.
  std::string last_error;

  bool is_usable() const { return is_ready && node.error.empty(); }
  std::string_view unsent() const { return package.empty() ? outbox : package; }
};

class Connections {
 public:
  using Progress = std::function<void(const std::string& node, const std::string& line)>;

  /// Results go under `set`. `package` is a tarball to copy instead of this program.
  Connections(std::vector<Node> nodes, Path set, const Path& package, Progress progress);
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;
  ~Connections() { close(); }

  /// Returns when each is ready or lost.
  void connect();
  void send(Connection& connection, const Message& message);
  /// Sends a task, and marks the node busy until it answers "done".
  void assign(Connection& connection, const Message& task);
  /// Returns early if interrupted.
  void wait_until(const std::function<bool()>& condition);
  void wait_for_all();
  /// Stops whatever runs, takes its results, and closes the connections.
  void close();

  std::vector<Connection> all;
  std::optional<int> interruption;
  /// For a job that the caller runs meanwhile: a handler for its exits, and its output's
  /// descriptor.
  std::function<void(const Exit&)> on_exit;
  int watched = -1;

 private:
  void start(Connection& connection);
  void handle_events();
  void receive(Connection& connection);
  void handle(Connection& connection, const Message& message);
  void save(Connection& connection, const Message& message);
  void drop(Connection& connection, const std::string& reason);

  SignalQueue signals_{SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
  Path set_;
  std::string package_;  ///< A tar of `bin`.
  std::string label_;    ///< Tells this package from others that a node has.
  bool is_own_package_;
  Progress progress_;
  bool is_closing_ = false;
};

}  // namespace wattmark
