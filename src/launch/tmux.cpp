#include "launch/tmux.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "model/error.hpp"
#include "model/utc.hpp"
#include "os/clock.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/filter.hpp"
#include "os/process_table.hpp"
#include "os/signals.hpp"
#include "os/terminal.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

using Strings = std::vector<std::string>;

constexpr std::string_view kPaneOption = "--tmux-pane";
constexpr std::string_view kKeepOption = "--tmux-keep-pane";
/// When a pane's first process ends, everything in it gets SIGHUP. So that process is a shell, and
/// if wattmark is killed, the pane is kept open for the job.
constexpr std::string_view kPaneScript = R"(trap : INT QUIT TERM USR1 USR2; "$@" || exec "$1" {})";
/// A message's header is one byte for its kind and nine digits for its length.
constexpr size_t kHeaderSize = 10;

struct Pane {
  Descriptor messages;
  int caller = 0;
  bool has_run = false;
};

Pane& pane() {
  static Pane only;
  return only;
}

Path caller_proc_path(const std::string& entry) {
  return strf("/proc/{}/{}", pane().caller, entry);
}

/// Each item starts with 'w' (an argument), 'v' (a variable) or 'u' (the umask), and ends in NUL.
std::string encode_state(const Strings& arguments) {
  const mode_t mask = umask(0);
  umask(mask);
  std::string text = strf("u{}", mask) + '\0';
  for (const std::string& argument : arguments) text += 'w' + argument + '\0';
  for (const std::string& variable : whole_environment()) text += 'v' + variable + '\0';
  return text;
}

Strings adopt_state(const std::string& state) {
  Named<std::string> pane_variables;
  for (const char* name : {"TERM", "TMUX", "TMUX_PANE"})
    pane_variables.emplace_back(name, environment_variable(name).value_or(""));
  clearenv();
  Strings arguments;
  for (size_t at = 0; at < state.size(); at = state.find('\0', at) + 1) {
    const std::string item = state.c_str() + at + 1;
    const size_t equals = item.find('=');
    if (state[at] == 'w') arguments.push_back(item);
    if (state[at] == 'u') umask(parse_count(item).value_or(022));
    if (state[at] == 'v') setenv(item.substr(0, equals).c_str(), item.c_str() + equals + 1, 1);
  }
  for (const auto& [name, value] : pane_variables) setenv(name.c_str(), value.c_str(), 1);
  return arguments;
}

/// The dynamic loader reads LD_* only at start-up, and may need them to find the GPU driver.
void restart_with_loader_variables(Strings arguments, const std::string& state) {
  adopt_state(state);
  for (const std::string& variable : whole_environment()) {
    if (!variable.starts_with("LD_") && !variable.starts_with("TERM=") &&
        !variable.starts_with("TMUX") && !contains(variable, "SAN_OPTIONS="))
      unsetenv(variable.substr(0, variable.find('=')).c_str());
  }
  arguments.emplace_back("again");
  std::vector<char*> pointers(arguments.size() + 1);
  std::ranges::transform(arguments, pointers.begin(),
                         [](std::string& argument) { return argument.data(); });
  restore_original_signals();
  execv(own_program().c_str(), pointers.data());
}

void inherit_limits_and_input() {
  cpu_set_t cpus;
  if (sched_getaffinity(pane().caller, sizeof cpus, &cpus) == 0)
    sched_setaffinity(0, sizeof cpus, &cpus);
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, pane().caller));
  for (const auto resource :
       {RLIMIT_NOFILE, RLIMIT_STACK, RLIMIT_MEMLOCK, RLIMIT_CORE, RLIMIT_AS}) {
    rlimit limit{};
    if (prlimit(pane().caller, resource, nullptr, &limit) == 0) setrlimit(resource, &limit);
  }
  // Inherit the caller's input, unless it is a terminal: then the pane's own is used.
  const Descriptor input(
      open(caller_proc_path("fd/0").c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!input || is_terminal(input.get())) return;
  const std::string facts = read_attribute(caller_proc_path("fdinfo/0")).value_or("pos: 0");
  lseek(input.get(), static_cast<off_t>(parse_number(words_of(facts).at(1)).value_or(0)), SEEK_SET);
  fcntl(input.get(), F_SETFL, 0);
  dup2(input.get(), STDIN_FILENO);
}

void wait_for_rest_of_pane() {
  for (const int signal : {SIGINT, SIGQUIT}) std::signal(signal, SIG_IGN);
  const auto is_in_our_pane = [](const std::string& name) {
    const int pid = parse_count(name).value_or(0);
    return pid > 0 && pid != getpid() && getsid(pid) == getpid() && is_living(pid);
  };
  while (std::ranges::any_of(names_in("/proc"), is_in_our_pane)) sleep_for(Seconds(1));
}

}  // namespace

TmuxSession::TmuxSession(const std::string& label, const Strings& arguments)
    : name_(strf("wattmark-{}-{}", label.substr(0, 30), getpid())),
      messages_(memfd_create("news", MFD_CLOEXEC)) {
  if (!is_installed("tmux")) throw Error("--tmux needs tmux, which is not installed");
  std::replace_if(
      name_.begin(), name_.end(), [](char c) { return !is_letter(c) && !is_digit(c); }, '-');
  // A detached session can outlive its caller, so a reused PID may give a name that is taken.
  while (
      run_program({.arguments = {"tmux", "has-session", "-t", '=' + name_}}, Seconds(20)).succeeded)
    name_ += 'x';
  const Descriptor state(memfd_create("handover", MFD_CLOEXEC));
  write_all(state.get(), encode_state(arguments));
  const TerminalSize size = terminal_size(STDERR_FILENO).value_or(TerminalSize{50, 250});
  Strings tmux{"tmux", "new-session", "-d", "-s", name_};
  append(tmux, {"-x", std::to_string(size.columns), "-y", std::to_string(size.rows)});
  append(tmux, {"/bin/sh", "-c", strf(kPaneScript, kKeepOption), "sh"});
  append(tmux, {own_program(), std::string(kPaneOption), std::to_string(getpid()),
                std::to_string(state.get()), std::to_string(messages_.get())});
  // These override the user's own options, which could end the session early or never.
  append(tmux, {";", "set-option", "destroy-unattached", "off"});
  append(tmux, {";", "set-option", "-w", "remain-on-exit", "off"});
  filter_through(tmux, "", Seconds(20));
  for (const Seconds deadline = boot_time() + Seconds(20); boot_time() < deadline;
       sleep_for(Seconds(0.005))) {
    if (const auto message = next()) {
      if (message->first != PaneMessage::pid)
        throw Error("the tmux session could not begin: {}", message->second);
      pid_ = parse_count(message->second).value_or(0);
      return;
    }
  }
  throw Error("the tmux session {} did not begin. Its server must be yours, on this machine",
              name_);
}

bool TmuxSession::is_alive() const {
  return is_living(pid_);
}

void TmuxSession::signal(int number, bool to_group) const {
  const int group = getpgid(pid_);
  if (is_alive() && group > 1) kill(to_group ? -group : pid_, number);
}

std::optional<std::pair<PaneMessage, std::string>> TmuxSession::next() {
  std::string header(kHeaderSize, '\0');
  if (read_at(messages_, name_, header.data(), header.size(), offset_) < header.size())
    return std::nullopt;
  std::string text(parse_count(header.substr(1)).value_or(0), '\0');
  if (read_at(messages_, name_, text.data(), text.size(), offset_ + header.size()) < text.size())
    return std::nullopt;
  offset_ += header.size() + text.size();
  return std::pair(static_cast<PaneMessage>(header[0]), std::move(text));
}

Strings enter_pane(Strings arguments) {
  if (arguments.size() == 2 && arguments[1] == kKeepOption) {
    wait_for_rest_of_pane();
    _exit(0);
  }
  if (arguments.size() < 5 || arguments[1] != kPaneOption) return arguments;
  pane().caller = parse_count(arguments[2]).value_or(0);
  const std::string state = read_file(caller_proc_path("fd/" + arguments[3]), size_t{64} << 20);
  if (arguments.size() == 5) restart_with_loader_variables(arguments, state);
  pane().messages = Descriptor(
      open(caller_proc_path("fd/" + arguments[4]).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  arguments = adopt_state(state);
  if (chdir(caller_proc_path("cwd").c_str()) != 0)
    throw Error("cannot enter the folder: {}", describe_errno(errno));
  inherit_limits_and_input();
  send_to_caller(PaneMessage::pid, std::to_string(getpid()));
  return arguments;
}

bool is_in_pane() {
  return static_cast<bool>(pane().messages);
}

void send_to_caller(PaneMessage kind, std::string_view text) {
  if (!is_in_pane()) return;
  pane().has_run = pane().has_run || kind == PaneMessage::run;
  write_all(pane().messages.get(), strf("{}{:09}{}", static_cast<char>(kind), text.size(), text));
}

int leave_pane(int status) {
  if (!is_in_pane()) return status;
  const bool is_error_unseen = !process_facts(pane().caller) && !pane().has_run && status != 0;
  send_to_caller(PaneMessage::status, std::to_string(status));
  if (is_error_unseen) {
    write_all(STDERR_FILENO, "Press Enter to close this session.\n");
    wait_until_readable(STDERR_FILENO, kDay * 7);
  }
  return 0;
}

}  // namespace wattmark
