// One trial in one container. launch/init/main.cpp is the other end.
//
// Files come out by `cp`, because in a bound folder they would belong to root or to a mapped user.
// Apptainer runs as the user, so there they are bound.

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "formats/pattern.hpp"
#include "launch/container_files.hpp"
#include "launch/engine.hpp"
#include "launch/init/protocol.hpp"
#include "launch/log.hpp"
#include "launch/shared_memory.hpp"
#include "launch/start_error.hpp"
#include "model/error.hpp"
#include "model/utc.hpp"
#include "os/environment.hpp"
#include "os/mailbox.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

namespace fs = std::filesystem;
using Strings = std::vector<std::string>;

/// Writable by all, since the container's user is unknown. The enclosing folder is private.
Path make_shared_folder(const Path& path) {
  fs::create_directories(path);
  fs::permissions(path, fs::perms::all);
  return path;
}

Descriptor make_shared_pipe(const Path& path) {
  if (mkfifo(path.c_str(), 0) != 0 || chmod(path.c_str(), 0666) != 0)
    throw Error("cannot make {}: {}", path.string(), describe_errno(errno));
  return Descriptor(open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
}

bool has_input(const Command& command) {
  struct stat status {};
  return command.input < 0 && fstat(STDIN_FILENO, &status) == 0 && !S_ISCHR(status.st_mode);
}

class ContainerWorkload : public Workload {
 public:
  ContainerWorkload(const Container& container, Path files)
      : container_(container), files_(std::move(files)) {}
  ContainerWorkload(const ContainerWorkload&) = delete;
  ContainerWorkload& operator=(const ContainerWorkload&) = delete;
  ~ContainerWorkload() override { remove(); }

  void launch(const Command& command) {
    program_ = command.arguments[0];
    const Path init = Path(own_folder()) / "wattmark-init";
    if (!is_present(init)) throw Error("{} is missing, and containers need it", init.string());
    fs::copy_file(init, make_shared_folder(make_shared_folder(home()) / "bin") / "wattmark");
    fs::permissions(home() / "bin/wattmark", fs::perms(0755));
    make_shared_folder(home() / "files");
    Command client = is_apptainer() ? apptainer_command(command) : create(command);
    client.input = command.input;
    client.output = command.output;
    client.errors = command.errors;
    client.has_own_session = true;
    const Spawned child = spawn(client);
    if (child.failure != 0)
      throw Error("cannot run {}: {}", container_.engine.program, describe_errno(child.failure));
    pid_ = client_ = child.pid;
  }

  bool is_ready() const override { return is_ready_; }

  void throw_start_error(const std::string& errors) const override {
    std::string message = main_error_line(errors, container_.request);
    const std::string remedy = remedy_for_start_error(container_.engine, errors);
    if (!remedy.empty()) message += (message.ends_with('.') ? " " : ". ") + remedy;
    throw Error("{} could not start the container: {}", container_.engine.program, message);
  }

  void start() override {
    has_started_ = true;
    send_order(init::kGo);
  }

  void collect(const Exit& exit) override {
    if (exit.pid != client_) return;
    client_ = -1;
    read_news();
    if (!has_ended()) end_with(exit.code, exit.signal);
  }

  int descriptor() const override { return news_.get(); }

  Strings read_messages() override {
    read_news();
    return std::exchange(messages_, {});
  }

  void signal(int number) override {
    if (has_started_ && !has_ended()) send_order(static_cast<char>(number));
  }

  bool signal_all(int number, const std::vector<int>&) override {
    signal(number);
    // A container that is paused or stuck is left to `remove`.
    if (number == SIGKILL && ++kills_ > 1 && client_ > 0 && !has_ended()) kill(client_, SIGKILL);
    return false;
  }

  bool has_pending_output() const override { return client_ > 0; }

  Diagnostics clean_up() override {
    Diagnostics diagnostics;
    if (!is_apptainer()) {
      if (!has_reported_) call_engine({"kill", name_});
      copy_out(init::kFiles, files_, diagnostics);
      append(diagnostics, sanitise_files(files_));
      Path results = files_ / "results";
      while (exists(fs::symlink_status(results))) results += "-2";
      copy_out(container_.request.results, results, diagnostics);
    }
    const std::string error = remove();
    if (!error.empty()) diagnostics.push_back({code::kContainerLeft, error});
    append(diagnostics, sanitise_files(files_));
    if (rmdir((files_ / "results").c_str()) == 0 &&
        container_.request.results != ContainerRequest().results)
      diagnostics.push_back({code::kResultsMissing,
                             strf("The container left nothing in {}.", container_.request.results),
                             "Check --image-results."});
    return diagnostics;
  }

 private:
  bool is_apptainer() const { return container_.engine.kind == EngineKind::apptainer; }
  Path home() const { return scratch_.path() / "home"; }
  ProgramResult call_engine(const Strings& arguments) const {
    return ask_engine(container_.engine, arguments, kDay);
  }
  void send_order(char what) const { write_all(orders_.get(), {&what, 1}); }

  Named<std::string> variables_for(const Command& command) const {
    Named<std::string> variables = command.environment;
    assign<std::string>(variables, "WATTMARK_FILES", init::kFiles);
    assign<std::string>(variables, kMarkAddress, init::kNews);
    // The engine passes only the measured GPUs, and numbers them anew.
    std::erase_if(variables, [](const auto& each) {
      return each.first.ends_with("_VISIBLE_DEVICES") || each.first == "GPU_DEVICE_ORDINAL";
    });
    return variables;
  }

  /// The final arguments, which all engines share.
  Strings common_arguments(const Command& command) const {
    Strings arguments = container_arguments(container_.gpus, container_.engine.kind);
    for (const Path& path : container_.mounts) arguments.push_back(bind_argument(path, path));
    const bool is_in_files = command.folder == files_;
    if (!command.folder.empty()) {
      if (!is_in_files) arguments.push_back(bind_argument(command.folder, command.folder));
      append(arguments,
             {is_apptainer() ? "--pwd" : "--workdir", is_in_files ? init::kFiles : command.folder});
    }
    append(arguments, container_.request.engine_arguments);
    arguments.push_back(container_.reference);
    if (is_apptainer()) arguments.emplace_back(init::kProgram);
    arguments.emplace_back("init");
    append(arguments, command.arguments);
    return arguments;
  }

  Command apptainer_command(const Command& command) const {
    fs::create_directories(files_ / "results");
    // --compat isolates as docker does, and has no shell evaluate the arguments.
    Command client{
        .arguments = {container_.engine.program, "--silent", "exec", "--compat", "--no-mount=home",
                      "--workdir=" + make_shared_folder(scratch_.path() / "work").string(),
                      bind_argument(home(), init::kHome), bind_argument(pipes_, init::kPipes),
                      bind_argument(files_, init::kFiles),
                      bind_argument(files_ / "results", container_.request.results)}};
    // Under root, apptainer would otherwise give the container every capability.
    const std::string options = join(container_.facts.options, " ");
    if (geteuid() == 0 && !contains(options, "-privs") && !contains(options, "-caps"))
      client.arguments.emplace_back("--no-privs");
    append(client.arguments, common_arguments(command));
    const std::string prefix = upper_case(container_.engine.program) + "ENV_";
    for (const auto& [name, value] : variables_for(command))
      client.environment.emplace_back(prefix + name, value);
    return client;
  }

  Command create(const Command& command) {
    // A volume, unlike the image, can be written to under --read-only.
    Strings arguments{"create",
                      "--name=" + name_,
                      "--label=wattmark=1",
                      strf("--volume={}", init::kHome),
                      strf("--volume={}:{}:z", pipes_.string(), init::kPipes),
                      strf("--entrypoint={}", init::kProgram)};
    Command client{.arguments = {container_.engine.program, "start", "--attach"}};
    if (has_input(command)) {
      arguments.emplace_back("--interactive");
      client.arguments.emplace_back("--interactive");
    }
    for (const auto& [name, value] : variables_for(command))
      arguments.push_back(strf("--env={}={}", name, value));
    const auto create_with = [&](const Strings& more) {
      Strings all = arguments;
      append(all, more);
      append(all, common_arguments(command));
      return call_engine(all);
    };
    is_created_ = true;
    ProgramResult answer =
        create_with(shared_memory_arguments(container_.request.engine_arguments));
    // podman's containers.conf may give every container the host's /dev/shm.
    if (!answer.succeeded && contains(answer.errors, "cannot set shmsize"))
      answer = create_with({});
    if (answer.succeeded) {
      // The user's arguments may have given it another name.
      name_ = last_line(answer.output);
      fs::copy(files_, home() / "files",
               fs::copy_options::recursive | fs::copy_options::copy_symlinks);
      for (const std::string& name : names_in(files_)) fs::remove_all(files_ / name);
      answer = call_engine({"cp", home() / ".", strf("{}:{}", name_, init::kHome)});
    }
    if (!answer.succeeded) throw_start_error(answer.errors);
    kLog(LogLevel::info, "made the container {}", name_);
    client.arguments.push_back(name_);
    return client;
  }

  void read_news() {
    std::array<char, 4096> bytes{};
    const ssize_t count = read(news_.get(), bytes.data(), bytes.size());
    unread_.append(bytes.data(), std::max<ssize_t>(count, 0));
    for (size_t end = 0; (end = unread_.find('\0')) != std::string::npos; unread_.erase(0, end + 1))
      handle_message(std::string_view(unread_).substr(0, end));
    if (unread_.size() > bytes.size()) unread_.clear();
    if (client_ < 0 && count > 0 && !has_ended()) read_news();
  }

  void handle_message(std::string_view news) {
    const std::vector<std::string_view> fields = words_of(news);
    const auto number = [&](size_t i) {
      return parse_number(i < fields.size() ? fields[i] : "").value_or(0);
    };
    const int first = parse_count(fields.size() > 1 ? fields[1] : "").value_or(0);
    if (news.starts_with("mark ") && fields.size() > 1) messages_.emplace_back(news.substr(5));
    if (news.starts_with("failed "))
      failure_ = strf("cannot run '{}' in {}: {}", program_, container_.request.image,
                      first == ENOENT ? "command not found" : describe_errno(first));
    if (news == "ready" && !std::exchange(is_ready_, true) && !is_apptainer()) {
      const ProgramResult answer = call_engine({"inspect", "--format={{.State.Pid}}", name_});
      pid_ = parse_count(last_line(answer.output)).value_or(0);
    }
    if (!news.starts_with("ended ")) return;
    has_reported_ = true;
    ending_.cpu_time = Seconds(number(2) / 1e6);
    ending_.max_rss = Bytes(number(3) * 1024);
    end_with(WEXITSTATUS(first),
             WIFSIGNALED(first) ? std::optional(WTERMSIG(first)) : std::nullopt);
  }

  void copy_out(const std::string& inside, const Path& to, Diagnostics& diagnostics) {
    std::error_code ignored;
    fs::create_directories(to, ignored);
    // docker's own unpacking stops at the first link that leads outside.
    Ends pipe = make_pipe();
    const Descriptor null_device(open("/dev/null", O_WRONLY | O_CLOEXEC));
    const Spawned tar =
        spawn({.arguments = {"tar", "-xf", "-", "--no-same-owner", "--no-same-permissions"},
               .input = pipe.ours.get(),
               .errors = null_device.get(),
               .folder = to,
               .has_own_session = true});
    pipe.ours.close();
    const ProgramResult answer = run_program(
        {.arguments = {container_.engine.program, "cp", strf("{}:{}/.", name_, inside), "-"},
         .output = pipe.theirs.get()},
        kDay);
    pipe.theirs.close();
    const std::optional<Exit> unpacked =
        tar.failure == 0 ? reap_within(tar.pid, kDay) : std::nullopt;
    if (answer.succeeded && unpacked && unpacked->code == 0) return;
    // A job need not make the folder at all.
    if (find_in(answer.errors, "(?i)no such file|could not find the file|no such container:path"))
      return;
    const std::string cause = answer.errors.empty()
                                  ? "tar is missing, or the disk is full"
                                  : main_error_line(answer.errors, container_.request);
    // Keep the container, since it holds the only copy.
    is_created_ = false;
    diagnostics.push_back(
        {code::kContainerLeft,
         strf("The container's {0} could not be copied ({1}), so it was kept. Use '{2} cp', "
              "and then: {2} rm -f -v {3}",
              inside, cause, container_.engine.program, name_)});
  }

  /// Returns an error message, or "".
  std::string remove() {
    if (client_ > 0) {
      kill(client_, SIGKILL);
      reap_within(std::exchange(client_, -1), Seconds(1));
    }
    if (!std::exchange(is_created_, false)) return "";
    // podman's rm would wait 10 s for it to stop.
    if (!has_reported_) ask_engine(container_.engine, {"kill", name_});
    const ProgramResult answer =
        ask_engine(container_.engine, {"rm", "--force", "--volumes", name_});
    if (answer.succeeded || contains(lower_case(answer.errors), "no such container")) return "";
    return strf("The container could not be removed ({}). Try: {} rm -f -v {}",
                main_error_line(answer.errors, container_.request), container_.engine.program,
                name_);
  }

  const Container& container_;
  Path files_;
  ScratchFolder scratch_{owner_prefix()};
  std::string name_ = scratch_.path().filename();
  Path pipes_ = make_shared_folder(scratch_.path() / "pipes");
  Descriptor orders_ = make_shared_pipe(pipes_ / "orders");
  Descriptor news_ = make_shared_pipe(pipes_ / "news");
  std::string program_;
  std::string unread_;
  Strings messages_;
  int client_ = -1;
  int kills_ = 0;
  bool is_created_ = false;
  bool is_ready_ = false;
  bool has_started_ = false;
  bool has_reported_ = false;
};

}  // namespace

std::unique_ptr<Workload> make_container_workload(const Container& container,
                                                  const Command& command, const Path& files) {
  try {
    auto workload = std::make_unique<ContainerWorkload>(container, files);
    workload->launch(command);
    return workload;
  } catch (const fs::filesystem_error& error) {
    throw Error("cannot prepare the container: {}: {}", error.path1().string(),
                error.code().message());
  }
}

}  // namespace wattmark
