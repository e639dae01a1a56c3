#include "cluster/agent.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <map>

#include "cluster/wire.hpp"
#include "launch/workload.hpp"
#include "model/error.hpp"
#include "model/run.hpp"
#include "os/clock.hpp"
#include "os/environment.hpp"
#include "os/filter.hpp"
#include "os/signals.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

namespace fs = std::filesystem;

constexpr Seconds kHeartbeatPeriod{2};
/// Between asking a job to stop and killing it.
constexpr Seconds kStopTimeout{10};

class Agent {
 public:
  explicit Agent(const Path& parent) {
    std::string name = parent / "run-XXXXXX";
    if (mkdtemp(name.data()) == nullptr)
      throw Error("cannot make a folder in {}: {}", parent.string(), describe_errno(errno));
    work_ = name;
  }

  void serve() {
    adopt_orphans();
    send({"hello", std::string(program_version())});
    while (is_serving_ || task_ > 0) {
      std::array<pollfd, 3> watched{{{can_receive_ ? STDIN_FILENO : -1, POLLIN},
                                     {signals_.descriptor(), POLLIN},
                                     {task_errors_.get(), POLLIN}}};
      wait_for_any(watched.data(), watched.size(), next_heartbeat_ - boot_time());
      if (watched[0].revents != 0 && !(can_receive_ = inbox_.fill(STDIN_FILENO))) stop();
      while (const std::optional<Message> message = inbox_.next()) handle(*message);
      if (watched[2].revents != 0) forward_errors();
      while (const std::optional<Signal> signal = signals_.next()) {
        if (signal->number == SIGCHLD) {
          reap_children();
        } else {
          stop();
        }
      }
      if (boot_time() < next_heartbeat_) continue;
      next_heartbeat_ = boot_time() + kHeartbeatPeriod;
      if (!is_serving_ && boot_time() > kill_at_) descendants_->signal_all(SIGKILL, {});
      send_files(false);
      send({"alive"});
    }
    for (int tries = 0; tries < 100 && descendants_->signal_all(SIGKILL, {}); ++tries)
      reap_within(-1, Seconds(0.02));
    // Results that could not be sent are left on the node.
    std::error_code ignored;
    if (can_send_) fs::remove_all(work_, ignored);
  }

 private:
  struct Sent {
    size_t size = 0;
    fs::file_time_type written;
  };

  void send(const Message& message) {
    can_send_ = can_send_ && write_all(STDOUT_FILENO, encoded(message)) == 0;
    if (!can_send_) stop();
  }

  void stop() {
    if (!std::exchange(is_serving_, false)) return;
    kill_at_ = boot_time() + kStopTimeout;
    if (task_ > 0) kill(task_, SIGTERM);
  }

  void handle(const Message& message) {
    const std::string first = field_of(message, 1);
    if (message[0] == "set") assign(variables_, first, field_of(message, 2));
    if (message[0] == "manifest" && !is_present(first)) {
      const Path copy = manifests_[first] = work_ / strf("manifest-{}.yaml", manifests_.size());
      replace_file(copy, field_of(message, 2));
    }
    if (message[0] == "run" && is_serving_ && task_ < 0 && message.size() > 2) run(message);
    if (message[0] == "serve") start_server(first, field_of(message, 2));
    if (message[0] == "release") write_all(input_.get(), first + '\n');
    if (message[0] == "stop") stop();
  }

  void run(const Message& message) {
    folder_ = message[1];
    out_ = work_ / std::to_string(++count_);
    Command command{.arguments = {own_program(), message[2], "--out", out_},
                    .environment = variables_,
                    .has_own_session = true};
    for (size_t i = 3; i < message.size(); ++i)
      command.arguments.push_back(manifests_.contains(message[i]) ? manifests_[message[i]].string()
                                                                  : message[i]);
    Ends errors = make_pipe();
    Ends input = make_pipe();
    const Descriptor nowhere(open("/dev/null", O_RDWR | O_CLOEXEC));
    // The monitor of a job that runs once waits to read that job's exit status from us.
    const bool waits = field_of(message, 3) == "--whole-node";
    command.input = waits ? input.ours.get() : nowhere.get();
    command.output = nowhere.get();
    command.errors = errors.theirs.get();
    const Spawned child = spawn(command);
    if (child.failure != 0) return send({"done", "125", describe_errno(child.failure)});
    task_ = child.pid;
    task_errors_ = std::move(errors.ours);
    input_ = std::move(input.theirs);
    last_error_.clear();
  }

  void start_server(const std::string& port, const std::string& address) {
    Ends output = make_pipe();
    const Spawned child = spawn({.arguments = {"iperf3", "--server", "--bind", address, "--port",
                                               port, "--interval", "0", "--forceflush"},
                                 .input = output.ours.get(),
                                 .output = output.theirs.get(),
                                 .errors = output.theirs.get(),
                                 .ends_with_us = true});
    if (child.failure != 0) return send({"done", "1", "iperf3 is not installed"});
    output.theirs.close();
    std::string text;
    for (std::array<char, 512> block{};
         !contains(text, "listening") && wait_until_readable(output.ours.get(), Seconds(10));) {
      const ssize_t count = read(output.ours.get(), block.data(), block.size());
      if (count <= 0) break;
      text.append(block.data(), count);
    }
    // It prints a few lines a test, which the pipe has room for.
    fcntl(output.ours.get(), F_SETPIPE_SZ, 1 << 20);
    server_output_ = std::move(output.ours);
    const bool listens = contains(text, "listening");
    send({"done", listens ? "0" : "1",
          listens ? ""
                  : strf("iperf3 cannot listen on {}:{} ({})", address, port,
                         last_line(text.substr(0, text.find('\n'))))});
  }

  void forward_errors() {
    std::string block(size_t{1} << 16, '\0');
    block.resize(std::max<ssize_t>(read(task_errors_.get(), block.data(), block.size()), 0));
    if (block.empty()) return task_errors_.close();
    for (const std::string_view line : split(block, '\n')) {
      if (line.starts_with("error: ")) last_error_ = line.substr(7, 500);
      if (line.starts_with('[') || line == "monitoring")
        send({"said", std::string(line.substr(0, 100))});
    }
  }

  void reap_children() {
    while (const std::optional<Exit> exit = reap(-1)) {
      if (exit->pid != task_) continue;
      task_ = -1;
      while (task_errors_ && wait_until_readable(task_errors_.get(), Seconds(0))) forward_errors();
      send_files(true);
      send({"done", std::to_string(exit->code.value_or(128 + exit->signal.value_or(0))),
            last_error_});
      sent_.clear();
      out_.clear();
    }
  }

  void send_files(bool is_last) {
    std::error_code failure;
    std::vector<Path> files;
    for (fs::recursive_directory_iterator each(out_, failure), end;
         !out_.empty() && !failure && each != end; each.increment(failure)) {
      // The job's own files are sent only at the end, because they may be large or rewritten.
      if (!is_last && each->path().filename() == "files") each.disable_recursion_pending();
      std::error_code gone;
      if (is_regular_file(each->symlink_status(gone)) &&
          !contains(each->path().filename().string(), ".tmp"))
        files.push_back(each->path());
    }
    // Summaries go last, because one that is older than its journal counts as out of date.
    for (const char* name : {"summary.json", "brief.json"})
      std::stable_partition(files.begin(), files.end(),
                            [&](const Path& file) { return file.filename() != name; });
    for (const Path& file : files) send_file(file);
  }

  void send_file(const Path& path) {
    std::error_code ignored;
    const auto [entry, is_new] = sent_.try_emplace(path);
    Sent& sent = entry->second;
    const bool has_changed =
        std::exchange(sent.written, last_write_time(path, ignored)) != sent.written;
    if (has_changed && path.extension() == ".json") sent.size = 0;
    const Descriptor file = open_to_read(path);
    const off_t size = lseek(file.get(), 0, SEEK_END);
    const std::string name = Path(folder_) / path.lexically_relative(out_);
    if (is_new) send({"file", name, "0", ""});
    std::string block(size_t{1} << 15, '\0');
    for (size_t count = 1; static_cast<off_t>(sent.size) < size && count > 0 && can_send_;
         sent.size += count) {
      count = read_at(file, path, block.data(), block.size(), sent.size);
      send({"file", name, std::to_string(sent.size), block.substr(0, count)});
    }
  }

  SignalQueue signals_{SIGCHLD, SIGINT, SIGTERM, SIGHUP};
  /// Never started: it is only used to signal every process below this one.
  std::unique_ptr<Workload> descendants_ = make_host_workload({});
  Inbox inbox_;
  Path work_;
  Path out_;
  std::string folder_;
  Named<std::string> variables_;
  std::map<std::string, Path> manifests_;
  std::map<Path, Sent> sent_;
  Descriptor task_errors_;
  Descriptor input_;
  Descriptor server_output_;
  std::string last_error_;
  Seconds next_heartbeat_;
  Seconds kill_at_;
  int task_ = -1;
  int count_ = 0;
  bool is_serving_ = true;
  bool can_receive_ = true;
  bool can_send_ = true;
};

}  // namespace

int serve_as_agent(const Path& parent) {
  Agent(parent).serve();
  return 0;
}

}  // namespace wattmark
