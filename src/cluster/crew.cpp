#include "cluster/crew.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "model/error.hpp"
#include "model/run.hpp"
#include "os/clock.hpp"
#include "os/environment.hpp"
#include "os/filter.hpp"
#include "sensors/host.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr size_t kMostConnecting = 32;
/// An agent speaks every 2 s.
constexpr Seconds kSilence{30};
constexpr Seconds kLongestStart{90};
constexpr Seconds kLongestEnd{20};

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
  std::vector<std::string> words{"tar", "-cf", "-", "--transform=s,^,bin/,S", "-C", own_folder()};
  if (!tarball.empty()) {
    filter_through({"tar", "-xf", std::filesystem::absolute(tarball), "--strip-components=1", "-C",
                    unpacked.path()},
                   "", Seconds(60));
    words.back() = unpacked.path() / "bin";
  }
  for (const char* name : {"wattmark", "wattmark-gpu", "wattmark-init"}) {
    if (is_present(Path(words[5]) / name) || words.size() == 6) words.emplace_back(name);
  }
  return filter_through(words, "", Seconds(60));
}

void send_some(Member& member) {
  const std::string_view bytes = member.unsent();
  const ssize_t count =
      ::send(member.socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count <= 0) return;
  if (member.package.empty()) {
    member.outbox.erase(0, count);
  } else {
    member.package.remove_prefix(count);
  }
  if (!member.is_ready) member.heard = boot_time();
}

}  // namespace

Crew::Crew(std::vector<Node> nodes, Path set, const Path& package, Progress progress)
    : set_(std::move(set)),
      package_(pack(package)),
      label_(strf("{}-{:x}", program_version(), std::hash<std::string>()(package_))),
      is_own_package_(package.empty()),
      progress_(std::move(progress)) {
  for (Node& node : nodes) members.push_back({std::move(node)});
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur =
      std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, members.size() * 2 + 100));
  setrlimit(RLIMIT_NOFILE, &files);
}

void Crew::connect() {
  wait_until([&] {
    const auto is_connecting = [](const Member& each) { return each.socket && !each.is_ready; };
    auto connecting =
        static_cast<size_t>(std::count_if(members.begin(), members.end(), is_connecting));
    for (Member& member : members) {
      if (connecting == kMostConnecting || member.has_begun || !member.node.trouble.empty())
        continue;
      begin(member);
      if (member.socket) ++connecting;
    }
    return connecting == 0;
  });
}

void Crew::begin(Member& member) {
  member.has_begun = true;
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  member.socket = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);
  member.errors = Descriptor(memfd_create("errors", MFD_CLOEXEC));
  const std::vector<std::string> command =
      member.node.reach({"sh", "-c", kBootstrap, "sh", member.node.work_folder,
                         is_own_package_ ? own_program() : "false", version_line(), label_,
                         std::to_string(package_.size())});
  const Spawned child = !theirs || !member.errors ? Spawned{.failure = errno}
                                                  : spawn({.arguments = command,
                                                           .input = theirs.get(),
                                                           .output = theirs.get(),
                                                           .errors = member.errors.get(),
                                                           .has_own_session = true});
  if (child.failure != 0)
    return lose(member, strf("cannot run {}: {}", command[0], describe_errno(child.failure)));
  member.pid = child.pid;
  member.heard = boot_time();
}

void Crew::send(Member& member, const Message& message) {
  if (member.socket) member.outbox += encoded(message);
}

void Crew::assign(Member& member, const Message& task) {
  member.is_busy = member.is_usable();
  member.latest.clear();
  send(member, task);
}

void Crew::wait_until(const std::function<bool()>& condition) {
  while (!interruption && !condition()) step();
}

void Crew::wait_for_all() {
  wait_until([&] {
    return std::none_of(members.begin(), members.end(),
                        [](const Member& each) { return each.is_busy; });
  });
}

void Crew::dismiss() {
  if (std::exchange(is_dismissed_, true)) return;
  watched = -1;
  for (Member& member : members) member.is_ready ? send(member, {"stop"}) : member.socket.close();
  const auto is_there = [](const Member& each) { return static_cast<bool>(each.socket); };
  const auto latest = [](const Member& a, const Member& b) { return a.heard < b.heard; };
  // Results that are still coming are waited for.
  while (std::any_of(members.begin(), members.end(), is_there) &&
         boot_time() <
             std::max_element(members.begin(), members.end(), latest)->heard + kLongestEnd)
    step();
  for (Member& member : members) {
    member.socket.close();
    if (member.pid > 0 && !reap_within(member.pid, Seconds(member.is_usable() ? 2 : 0)))
      kill(member.pid, SIGTERM);
  }
}

void Crew::step() {
  std::vector<pollfd> all{{signals_.descriptor(), POLLIN}, {watched, POLLIN}};
  for (const Member& member : members)
    all.push_back({member.socket.get(),
                   static_cast<short>(member.unsent().empty() ? POLLIN : POLLIN | POLLOUT)});
  wait_for_any(all.data(), all.size(), Seconds(1));
  for (size_t i = 0; i < members.size(); ++i) {
    Member& member = members[i];
    if ((all[i + 2].revents & POLLOUT) != 0) send_some(member);
    if ((all[i + 2].revents & ~POLLOUT) != 0) {
      listen(member);
    } else if (const Seconds limit = member.is_ready ? kSilence : kLongestStart;
               member.socket && boot_time() > member.heard + limit) {
      lose(member, strf("it hung: no word from it for {} s", limit.value));
    }
  }
  while (const std::optional<Signal> signal = signals_.next()) {
    if (signal->number != SIGCHLD && !is_ignored(signal->number)) interruption = signal->number;
    while (const std::optional<Exit> exit = reap(-1)) {
      const auto owner = std::find_if(members.begin(), members.end(),
                                      [&](const Member& each) { return each.pid == exit->pid; });
      if (owner != members.end()) owner->pid = -1;
      if (owner == members.end() && on_exit) on_exit(*exit);
    }
  }
}

void Crew::listen(Member& member) {
  const bool is_open = member.inbox.fill(member.socket.get());
  while (const std::optional<Message> message = member.inbox.next()) {
    if (!is_dismissed_ || (*message)[0] != "alive") member.heard = boot_time();
    if (member.socket) take(member, *message);
  }
  if (is_open) return;
  if (is_dismissed_) return member.socket.close();
  const std::string words =
      without_escapes(read_end(strf("/proc/self/fd/{}", member.errors.get()), 2000));
  const size_t loader = words.find("GLIBC");
  const std::string last = last_line(words);
  const bool is_of_folder = last.starts_with("mkdir:") || last.starts_with("mktemp:") ||
                            last.starts_with("tar:") || last.ends_with("belongs to another user");
  lose(member,
       loader != std::string::npos
           ? "this build needs a newer C library than it has. Give --package with the tarball"
           : strf("{}{}{}",
                  member.is_ready ? "the connection was lost"
                  : is_of_folder  ? "its work folder cannot be used"
                                  : "it could not be reached",
                  words.empty() ? "" : ": ", last));
}

void Crew::take(Member& member, const Message& message) {
  const std::string first = word_of(message, 1);
  if (message[0] == "need" && is_own_package_ && first != describe_host("/sys").architecture) {
    lose(member,
         strf("it is {}, and has no {}. Install that, or give --package", first, version_line()));
  } else if (message[0] == "need") {
    progress_(member.node.name, "copying wattmark");
    member.package = package_;
  } else if (message[0] == "hello") {
    member.is_ready = true;
    send(member, {"set", "WATTMARK_NODE", member.node.name});
  } else if (message[0] == "said") {
    progress_(member.node.name, member.latest = first);
  } else if (message[0] == "file") {
    save(member, message);
  } else if (message[0] == "done") {
    member.is_busy = false;
    member.status = parse_count(first).value_or(1);
    member.last_words = word_of(message, 2);
  }
}

void Crew::save(Member& member, const Message& message) {
  const Path name = Path(word_of(message, 1)).lexically_normal();
  if (name.empty() || name.is_absolute() || *name.begin() == "..") return;
  const Path path = set_ / member.node.name / name;
  std::error_code ignored;
  create_directories(path.parent_path(), ignored);
  const auto offset =
      static_cast<off_t>(std::clamp(parse_number(word_of(message, 2)).value_or(0), 0.0, 1e15));
  const Descriptor file(
      open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | (offset == 0 ? O_TRUNC : 0), 0666));
  const int failure = file && lseek(file.get(), offset, SEEK_SET) >= 0
                          ? write_all(file.get(), word_of(message, 3))
                          : errno;
  if (failure != 0)
    lose(member, strf("its results cannot be written here: {}", describe_errno(failure)));
}

void Crew::lose(Member& member, const std::string& why) {
  member.socket.close();
  member.outbox.clear();
  member.is_busy = false;
  if (member.pid > 0) kill(member.pid, SIGTERM);
  if (member.node.trouble.empty() && !interruption)
    progress_(member.node.name, member.node.trouble = why);
}

}  // namespace wattmark
