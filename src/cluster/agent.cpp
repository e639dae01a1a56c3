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

constexpr Seconds kBeat{2};
/// Between asking a job to stop and killing it.
constexpr Seconds kGrace{10};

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
    tell({"hello", std::string(program_version())});
    while (is_wanted_ || task_ > 0) {
      std::array<pollfd, 3> watched{{{is_listening_ ? STDIN_FILENO : -1, POLLIN},
                                     {signals_.descriptor(), POLLIN},
                                     {said_.get(), POLLIN}}};
      wait_for_any(watched.data(), watched.size(), beat_due_ - boot_time());
      if (watched[0].revents != 0 && !(is_listening_ = inbox_.fill(STDIN_FILENO))) stop();
      while (const std::optional<Message> order = inbox_.next()) obey(*order);
      if (watched[2].revents != 0) pass_words();
      while (const std::optional<Signal> signal = signals_.next())
        signal->number == SIGCHLD ? collect() : stop();
      if (boot_time() < beat_due_) continue;
      beat_due_ = boot_time() + kBeat;
      if (!is_wanted_ && boot_time() > kill_at_) everything_->signal_all(SIGKILL, {});
      send_files(false);
      tell({"alive"});
    }
    for (int tries = 0; tries < 100 && everything_->signal_all(SIGKILL, {}); ++tries)
      reap_within(-1, Seconds(0.02));
    // What could not be sent stays.
    std::error_code ignored;
    if (is_heard_) fs::remove_all(work_, ignored);
  }

 private:
  struct Sent {
    size_t size = 0;
    fs::file_time_type written;
  };

  void tell(const Message& message) {
    is_heard_ = is_heard_ && write_all(STDOUT_FILENO, encoded(message)) == 0;
    if (!is_heard_) stop();
  }

  void stop() {
    if (!std::exchange(is_wanted_, false)) return;
    kill_at_ = boot_time() + kGrace;
    if (task_ > 0) kill(task_, SIGTERM);
  }

  void obey(const Message& order) {
    const std::string first = word_of(order, 1);
    if (order[0] == "set") assign(variables_, first, word_of(order, 2));
    if (order[0] == "manifest" && !is_present(first)) {
      const Path copy = manifests_[first] = work_ / strf("manifest-{}.yaml", manifests_.size());
      replace_file(copy, word_of(order, 2));
    }
    if (order[0] == "run" && is_wanted_ && task_ < 0 && order.size() > 2) run(order);
    if (order[0] == "serve") start_server(first, word_of(order, 2));
    if (order[0] == "release") write_all(input_.get(), first + '\n');
    if (order[0] == "stop") stop();
  }

  void run(const Message& order) {
    folder_ = order[1];
    out_ = work_ / std::to_string(++count_);
    Command command{.arguments = {own_program(), order[2], "--out", out_},
                    .environment = variables_,
                    .has_own_session = true};
    for (size_t i = 3; i < order.size(); ++i)
      command.arguments.push_back(manifests_.contains(order[i]) ? manifests_[order[i]].string()
                                                                : order[i]);
    Ends errors = make_pipe();
    Ends input = make_pipe();
    const Descriptor nowhere(open("/dev/null", O_RDWR | O_CLOEXEC));
    // Only a whole node's monitor waits for a word from us.
    const bool waits = word_of(order, 3) == "--whole-node";
    command.input = waits ? input.ours.get() : nowhere.get();
    command.output = nowhere.get();
    command.errors = errors.theirs.get();
    const Spawned child = spawn(command);
    if (child.failure != 0) return tell({"done", "125", describe_errno(child.failure)});
    task_ = child.pid;
    said_ = std::move(errors.ours);
    input_ = std::move(input.theirs);
    last_words_.clear();
  }

  void start_server(const std::string& port, const std::string& address) {
    Ends output = make_pipe();
    const Spawned child = spawn({.arguments = {"iperf3", "--server", "--bind", address, "--port",
                                               port, "--interval", "0", "--forceflush"},
                                 .input = output.ours.get(),
                                 .output = output.theirs.get(),
                                 .errors = output.theirs.get(),
                                 .ends_with_us = true});
    if (child.failure != 0) return tell({"done", "1", "iperf3 is not installed"});
    output.theirs.close();
    std::string words;
    for (std::array<char, 512> block{};
         !contains(words, "listening") && wait_until_readable(output.ours.get(), Seconds(10));) {
      const ssize_t count = read(output.ours.get(), block.data(), block.size());
      if (count <= 0) break;
      words.append(block.data(), count);
    }
    // It prints a few lines a test, which the pipe has room for.
    fcntl(output.ours.get(), F_SETPIPE_SZ, 1 << 20);
    server_output_ = std::move(output.ours);
    const bool listens = contains(words, "listening");
    tell({"done", listens ? "0" : "1",
          listens ? ""
                  : strf("iperf3 cannot listen on {}:{} ({})", address, port,
                         last_line(words.substr(0, words.find('\n'))))});
  }

  void pass_words() {
    std::string block(size_t{1} << 16, '\0');
    block.resize(std::max<ssize_t>(read(said_.get(), block.data(), block.size()), 0));
    if (block.empty()) return said_.close();
    for (const std::string_view line : split(block, '\n')) {
      if (line.starts_with("error: ")) last_words_ = line.substr(7, 500);
      if (line.starts_with('[') || line == "monitoring")
        tell({"said", std::string(line.substr(0, 100))});
    }
  }

  void collect() {
    while (const std::optional<Exit> exit = reap(-1)) {
      if (exit->pid != task_) continue;
      task_ = -1;
      while (said_ && wait_until_readable(said_.get(), Seconds(0))) pass_words();
      send_files(true);
      tell({"done", std::to_string(exit->code.value_or(128 + exit->signal.value_or(0))),
            last_words_});
      sent_.clear();
      out_.clear();
    }
  }

  void send_files(bool is_last) {
    std::error_code failure;
    std::vector<Path> files;
    for (fs::recursive_directory_iterator each(out_, failure), end;
         !out_.empty() && !failure && each != end; each.increment(failure)) {
      // What the job saves may be large, and rewritten.
      if (!is_last && each->path().filename() == "files") each.disable_recursion_pending();
      std::error_code gone;
      if (is_regular_file(each->symlink_status(gone)) &&
          !contains(each->path().filename().string(), ".tmp"))
        files.push_back(each->path());
    }
    // Summaries must be newer than their journal, to be taken for current.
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
    if (is_new) tell({"file", name, "0", ""});
    std::string block(size_t{1} << 15, '\0');
    for (size_t count = 1; static_cast<off_t>(sent.size) < size && count > 0 && is_heard_;
         sent.size += count) {
      count = read_at(file, path, block.data(), block.size(), sent.size);
      tell({"file", name, std::to_string(sent.size), block.substr(0, count)});
    }
  }

  SignalQueue signals_{SIGCHLD, SIGINT, SIGTERM, SIGHUP};
  /// Never started. It reaches every descendant of ours.
  std::unique_ptr<Workload> everything_ = make_host_workload({});
  Inbox inbox_;
  Path work_;
  Path out_;
  std::string folder_;
  Named<std::string> variables_;
  std::map<std::string, Path> manifests_;
  std::map<Path, Sent> sent_;
  Descriptor said_;
  Descriptor input_;
  Descriptor server_output_;
  std::string last_words_;
  Seconds beat_due_;
  Seconds kill_at_;
  int task_ = -1;
  int count_ = 0;
  bool is_wanted_ = true;
  bool is_listening_ = true;
  bool is_heard_ = true;
};

}  // namespace

int serve_as_agent(const Path& parent) {
  Agent(parent).serve();
  return 0;
}

}  // namespace wattmark
