#include "cluster/connections.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "model/run.hpp"
#include "model/strf.hpp"
#include "os/clock.hpp"
#include "os/environment.hpp"
#include "os/filter.hpp"
#include "sensors/host/host.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr size_t kMostConnecting = 32;
/// An agent sends a heartbeat every 2 s.
constexpr Seconds kSilenceTimeout{30};
constexpr Seconds kConnectTimeout{90};
constexpr Seconds kCloseTimeout{20};

/// Finds this release on the node or fetches it, and becomes the agent. Its arguments are the work
/// folder, our program, our version, and the package's label and size. It is one line with no '!',
/// for the sake of csh.
constexpr const char* kBootstrap =
    R"(w=${1:-.cache/wattmark/nodes}; w=${w#"~/"}; case $w in /*) ;; *) w=$HOME/$w;; esac; mkdir -p "$w" || exit; )"
    R"(test -O "$w" || { echo "$w belongs to another user" >&2; exit 1; }; p=$w/$4/bin/wattmark; )"
    R"x(for c in "$2" wattmark "$p"; do test "$("$c" --version 2>/dev/null </dev/null)" = "$3" && exec "$c" node "$w"; done; )x"
    R"(echo "@wattmark need $(uname -m) ."; t=$(mktemp -d "$w/new-XXXXXX") && head -c "$5" | tar -xmf - --no-same-owner -C "$t" || exit; )"
    R"(mv -T "$t" "$w/$4" 2>/dev/null || rm -rf "$t"; exec "$p" node "$w")";

std::string pack(const Path& tarball) {
  const ScratchFolder unpacked("wattmark");
  std::vector<std::string> tar{"tar", "-cf", "-", "--transform=s,^,bin/,S", "-C", own_folder()};
  if (!tarball.empty()) {
    filter_through({"tar", "-xf", std::filesystem::absolute(tarball), "--strip-components=1", "-C",
                    unpacked.path()},
                   "", Seconds(60));
    tar.back() = unpacked.path() / "bin";
  }
  for (const char* name : {"wattmark", "wattmark-gpu", "wattmark-init"}) {
    if (is_present(Path(tar[5]) / name) || tar.size() == 6) tar.emplace_back(name);
  }
  return filter_through(tar, "", Seconds(60));
}

void send_some(Connection& connection) {
  const std::string_view bytes = connection.unsent();
  const ssize_t count =
      ::send(connection.socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count <= 0) return;
  if (connection.package.empty()) {
    connection.outbox.erase(0, count);
  } else {
    connection.package.remove_prefix(count);
  }
  if (!connection.is_ready) connection.last_heard = boot_time();
}

}  // namespace

Connections::Connections(std::vector<Node> nodes, Path set, const Path& package, Progress progress)
    : set_(std::move(set)),
      package_(pack(package)),
      label_(strf("{}-{:x}", program_version(), std::hash<std::string>()(package_))),
      is_own_package_(package.empty()),
      progress_(std::move(progress)) {
  for (Node& node : nodes) all.push_back({std::move(node)});
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, all.size() * 2 + 100));
  setrlimit(RLIMIT_NOFILE, &files);
}

void Connections::connect() {
  wait_until([&] {
    const auto is_connecting = [](const Connection& each) { return each.socket && !each.is_ready; };
    auto connecting = static_cast<size_t>(std::ranges::count_if(all, is_connecting));
    for (Connection& connection : all) {
      if (connecting == kMostConnecting || connection.is_started || !connection.node.error.empty())
        continue;
      start(connection);
      if (connection.socket) ++connecting;
    }
    return connecting == 0;
  });
}

void Connections::start(Connection& connection) {
  connection.is_started = true;
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  connection.socket = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);
  connection.errors = Descriptor(memfd_create("errors", MFD_CLOEXEC));
  const std::vector<std::string> command =
      connection.node.remote_command({"sh", "-c", kBootstrap, "sh", connection.node.work_folder,
                                      is_own_package_ ? own_program() : "false", version_line(),
                                      label_, std::to_string(package_.size())});
  const Spawned child = !theirs || !connection.errors ? Spawned{.failure = errno}
                                                      : spawn({.arguments = command,
                                                               .input = theirs.get(),
                                                               .output = theirs.get(),
                                                               .errors = connection.errors.get(),
                                                               .has_own_session = true});
  if (child.failure != 0)
    return drop(connection, strf("cannot run {}: {}", command[0], describe_errno(child.failure)));
  connection.pid = child.pid;
  connection.last_heard = boot_time();
}

void Connections::send(Connection& connection, const Message& message) {
  if (connection.socket) connection.outbox += encoded(message);
}

void Connections::assign(Connection& connection, const Message& task) {
  connection.is_busy = connection.is_usable();
  connection.last_progress.clear();
  send(connection, task);
}

void Connections::wait_until(const std::function<bool()>& condition) {
  while (!interruption && !condition()) handle_events();
}

void Connections::wait_for_all() {
  wait_until([&] { return std::ranges::none_of(all, &Connection::is_busy); });
}

void Connections::close() {
  if (std::exchange(is_closing_, true)) return;
  watched = -1;
  for (Connection& connection : all) {
    if (connection.is_ready) {
      send(connection, {"stop"});
    } else {
      connection.socket.close();
    }
  }
  const auto is_open = [](const Connection& each) { return static_cast<bool>(each.socket); };
  // Wait for as long as results are still arriving.
  while (std::ranges::any_of(all, is_open) &&
         boot_time() <
             std::ranges::max_element(all, {}, &Connection::last_heard)->last_heard + kCloseTimeout)
    handle_events();
  for (Connection& connection : all) {
    connection.socket.close();
    if (connection.pid > 0 && !reap_within(connection.pid, Seconds(connection.is_usable() ? 2 : 0)))
      kill(connection.pid, SIGTERM);
  }
}

void Connections::handle_events() {
  std::vector<pollfd> polled{{signals_.descriptor(), POLLIN}, {watched, POLLIN}};
  for (const Connection& connection : all)
    polled.push_back({connection.socket.get(),
                      static_cast<short>(connection.unsent().empty() ? POLLIN : POLLIN | POLLOUT)});
  wait_for_any(polled.data(), polled.size(), Seconds(1));
  for (size_t i = 0; i < all.size(); ++i) {
    Connection& connection = all[i];
    if ((polled[i + 2].revents & POLLOUT) != 0) send_some(connection);
    if ((polled[i + 2].revents & ~POLLOUT) != 0) {
      receive(connection);
    } else if (const Seconds limit = connection.is_ready ? kSilenceTimeout : kConnectTimeout;
               connection.socket && boot_time() > connection.last_heard + limit) {
      drop(connection, strf("it hung: no word from it for {} s", limit.value));
    }
  }
  while (const std::optional<Signal> signal = signals_.next()) {
    if (signal->number != SIGCHLD && !is_ignored(signal->number)) interruption = signal->number;
    while (const std::optional<Exit> exit = reap(-1)) {
      const auto owner = std::ranges::find(all, exit->pid, &Connection::pid);
      if (owner != all.end()) owner->pid = -1;
      if (owner == all.end() && on_exit) on_exit(*exit);
    }
  }
}

void Connections::receive(Connection& connection) {
  const bool is_open = connection.inbox.fill(connection.socket.get());
  while (const std::optional<Message> message = connection.inbox.next()) {
    if (!is_closing_ || (*message)[0] != "alive") connection.last_heard = boot_time();
    if (connection.socket) handle(connection, *message);
  }
  if (is_open) return;
  if (is_closing_) return connection.socket.close();
  const std::string errors =
      without_escapes(read_end(strf("/proc/self/fd/{}", connection.errors.get()), 2000));
  if (contains(errors, "GLIBC"))
    return drop(connection,
                "this build needs a newer C library than it has. Give --package with the tarball");
  const std::string last = last_line(errors);
  const bool is_folder_error = last.starts_with("mkdir:") || last.starts_with("mktemp:") ||
                               last.starts_with("tar:") ||
                               last.ends_with("belongs to another user");
  std::string reason =
      is_folder_error ? "its work folder cannot be used" : "it could not be reached";
  if (connection.is_ready) reason = "the connection was lost";
  drop(connection, errors.empty() ? reason : reason + ": " + last);
}

void Connections::handle(Connection& connection, const Message& message) {
  const std::string first = field_of(message, 1);
  if (message[0] == "need" && is_own_package_ && first != describe_host("/sys").architecture) {
    drop(connection,
         strf("it is {}, and has no {}. Install that, or give --package", first, version_line()));
  } else if (message[0] == "need") {
    progress_(connection.node.name, "copying wattmark");
    connection.package = package_;
  } else if (message[0] == "hello") {
    connection.is_ready = true;
    send(connection, {"set", "WATTMARK_NODE", connection.node.name});
  } else if (message[0] == "said") {
    progress_(connection.node.name, connection.last_progress = first);
  } else if (message[0] == "file") {
    save(connection, message);
  } else if (message[0] == "done") {
    connection.is_busy = false;
    connection.status = parse_count(first).value_or(1);
    connection.last_error = field_of(message, 2);
  }
}

void Connections::save(Connection& connection, const Message& message) {
  const Path name = Path(field_of(message, 1)).lexically_normal();
  if (name.empty() || name.is_absolute() || *name.begin() == "..") return;
  const Path path = set_ / connection.node.name / name;
  std::error_code ignored;
  create_directories(path.parent_path(), ignored);
  const auto offset =
      static_cast<off_t>(std::clamp(parse_number(field_of(message, 2)).value_or(0), 0.0, 1e15));
  const Descriptor file(
      open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | (offset == 0 ? O_TRUNC : 0), 0666));
  const int failure = file && lseek(file.get(), offset, SEEK_SET) >= 0
                          ? write_all(file.get(), field_of(message, 3))
                          : errno;
  if (failure != 0)
    drop(connection, strf("its results cannot be written here: {}", describe_errno(failure)));
}

void Connections::drop(Connection& connection, const std::string& reason) {
  connection.socket.close();
  connection.outbox.clear();
  connection.is_busy = false;
  if (connection.pid > 0) kill(connection.pid, SIGTERM);
  if (connection.node.error.empty() && !interruption)
    progress_(connection.node.name, connection.node.error = reason);
}

}  // namespace wattmark
