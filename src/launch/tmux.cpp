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
#include "os/filter.hpp"
#include "os/process_table.hpp"
#include "os/signals.hpp"
#include "os/terminal.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view kPaneWord = "--tmux-pane";
/// A kind, and a length in nine digits.
constexpr size_t kHeadSize = 10;

struct Pane {
  Descriptor news;
  int caller = 0;
  bool has_run = false;
};

Pane& pane() {
  static Pane only;
  return only;
}

Path callers(const std::string& entry) {
  return strf("/proc/{}/{}", pane().caller, entry);
}

/// Each ends in a NUL, and starts with 'w' for a word, 'v' for a variable or 'u' for the umask.
std::string handover_of(const Words& words) {
  const mode_t mask = umask(0);
  umask(mask);
  std::string text = strf("u{}", mask) + '\0';
  for (const std::string& word : words) text += 'w' + word + '\0';
  for (const std::string& variable : whole_environment()) text += 'v' + variable + '\0';
  return text;
}

Words take_over(const std::string& handover) {
  Named<std::string> panes_own;
  for (const char* name : {"TERM", "TMUX", "TMUX_PANE"})
    panes_own.emplace_back(name, environment_variable(name).value_or(""));
  clearenv();
  Words words;
  for (size_t at = 0; at < handover.size(); at = handover.find('\0', at) + 1) {
    const std::string item = handover.c_str() + at + 1;
    const size_t equals = item.find('=');
    if (handover[at] == 'w') words.push_back(item);
    if (handover[at] == 'u') umask(parse_count(item).value_or(022));
    if (handover[at] == 'v') setenv(item.substr(0, equals).c_str(), item.c_str() + equals + 1, 1);
  }
  for (const auto& [name, value] : panes_own) setenv(name.c_str(), value.c_str(), 1);
  return words;
}

/// The loader reads its variables only as a program starts, and they may be how it finds the
/// driver.
void restart_with_loaders_variables(Words words, const std::string& handover) {
  take_over(handover);
  for (const std::string& variable : whole_environment()) {
    if (!variable.starts_with("LD_") && !variable.starts_with("TERM=") &&
        !variable.starts_with("TMUX") && !contains(variable, "SAN_OPTIONS="))
      unsetenv(variable.substr(0, variable.find('=')).c_str());
  }
  words.emplace_back("again");
  std::vector<char*> pointers(words.size() + 1);
  std::transform(words.begin(), words.end(), pointers.begin(),
                 [](std::string& word) { return word.data(); });
  restore_original_signals();
  execv(own_program().c_str(), pointers.data());
}

void take_limits_and_input() {
  cpu_set_t cpus;
  if (sched_getaffinity(pane().caller, sizeof cpus, &cpus) == 0)
    sched_setaffinity(0, sizeof cpus, &cpus);
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, pane().caller));
  for (const auto resource :
       {RLIMIT_NOFILE, RLIMIT_STACK, RLIMIT_MEMLOCK, RLIMIT_CORE, RLIMIT_AS}) {
    rlimit limit{};
    if (prlimit(pane().caller, resource, nullptr, &limit) == 0) setrlimit(resource, &limit);
  }
  // A terminal's place is taken by the pane's.
  const Descriptor input(
      open(callers("fd/0").c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!input || is_terminal(input.get())) return;
  const std::string facts = read_attribute(callers("fdinfo/0")).value_or("pos: 0");
  lseek(input.get(), static_cast<off_t>(parse_number(words_of(facts).at(1)).value_or(0)), SEEK_SET);
  fcntl(input.get(), F_SETFL, 0);
  dup2(input.get(), STDIN_FILENO);
}

}  // namespace

TmuxSession::TmuxSession(const std::string& label, const Words& words)
    : name_(strf("wattmark-{}-{}", label.substr(0, 30), getpid())),
      news_(memfd_create("news", MFD_CLOEXEC)) {
  if (!is_installed("tmux")) throw Error("--tmux needs tmux, which is not installed");
  std::replace_if(
      name_.begin(), name_.end(), [](char c) { return !is_letter(c) && !is_digit(c); }, '-');
  // A detached session can outlive its caller's PID.
  while (
      run_program({.arguments = {"tmux", "has-session", "-t", '=' + name_}}, Seconds(20)).succeeded)
    name_ += 'x';
  const Descriptor handover(memfd_create("handover", MFD_CLOEXEC));
  write_all(handover.get(), handover_of(words));
  const TerminalSize size = terminal_size(STDERR_FILENO).value_or(TerminalSize{50, 250});
  // The two options override a user's own, which could end the session early or never.
  filter_through({"tmux",
                  "new-session",
                  "-d",
                  "-s",
                  name_,
                  "-x",
                  std::to_string(size.columns),
                  "-y",
                  std::to_string(size.rows),
                  own_program(),
                  std::string(kPaneWord),
                  std::to_string(getpid()),
                  std::to_string(handover.get()),
                  std::to_string(news_.get()),
                  ";",
                  "set-option",
                  "destroy-unattached",
                  "off",
                  ";",
                  "set-option",
                  "-w",
                  "remain-on-exit",
                  "off"},
                 "", Seconds(20));
  for (const Seconds deadline = boot_time() + Seconds(20); boot_time() < deadline;
       sleep_for(Seconds(0.005))) {
    if (const auto news = next()) {
      if (news->first != PaneNews::pid)
        throw Error("the tmux session could not begin: {}", news->second);
      pid_ = parse_count(news->second).value_or(0);
      return;
    }
  }
  throw Error("the tmux session {} did not begin. Its server must be yours, on this machine",
              name_);
}

bool TmuxSession::is_alive() const {
  const std::optional<ProcessFacts> facts = process_facts(pid_);
  return facts && !facts->ended;
}

void TmuxSession::signal(int number, bool to_group) const {
  if (is_alive()) kill(to_group ? -pid_ : pid_, number);
}

std::optional<std::pair<PaneNews, std::string>> TmuxSession::next() {
  std::string head(kHeadSize, '\0');
  if (read_at(news_, name_, head.data(), head.size(), read_) < head.size()) return std::nullopt;
  std::string text(parse_count(head.substr(1)).value_or(0), '\0');
  if (read_at(news_, name_, text.data(), text.size(), read_ + head.size()) < text.size())
    return std::nullopt;
  read_ += head.size() + text.size();
  return std::pair(static_cast<PaneNews>(head[0]), std::move(text));
}

Words enter_pane(Words words) {
  if (words.size() < 5 || words[1] != kPaneWord) return words;
  pane().caller = parse_count(words[2]).value_or(0);
  const std::string handover = read_file(callers("fd/" + words[3]), size_t{64} << 20);
  if (words.size() == 5) restart_with_loaders_variables(words, handover);
  pane().news =
      Descriptor(open(callers("fd/" + words[4]).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  words = take_over(handover);
  if (chdir(callers("cwd").c_str()) != 0)
    throw Error("cannot enter the folder: {}", describe_errno(errno));
  take_limits_and_input();
  tell_caller(PaneNews::pid, std::to_string(getpid()));
  return words;
}

bool is_in_pane() {
  return static_cast<bool>(pane().news);
}

void tell_caller(PaneNews kind, std::string_view text) {
  if (!is_in_pane()) return;
  pane().has_run = pane().has_run || kind == PaneNews::run;
  write_all(pane().news.get(), strf("{}{:09}{}", static_cast<char>(kind), text.size(), text));
}

void leave_pane(int status) {
  if (!is_in_pane()) return;
  const bool is_unheard = !process_facts(pane().caller) && !pane().has_run && status != 0;
  tell_caller(PaneNews::status, std::to_string(status));
  if (!is_unheard) return;
  write_all(STDERR_FILENO, "Press Enter to close this session.\n");
  wait_until_readable(STDERR_FILENO, kDay * 7);
}

}  // namespace wattmark
