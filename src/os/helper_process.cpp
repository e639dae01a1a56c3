#include "os/helper_process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "model/lists.hpp"
#include "os/files.hpp"
#include "os/log.hpp"

namespace wattmark {
namespace {

constexpr Log kLog("os");

/// Children belong to the whole process, and so does this list. Only the main thread uses it.
std::vector<HelperProcess*> helpers;

void set_title(const char* title) {
  prctl(PR_SET_NAME, title);
  // ps and pgrep show the memory that holds the arguments, which starts at the program's name.
  const size_t size = read_attribute("/proc/self/cmdline", 1 << 14).value_or("").size();
  std::memset(program_invocation_name, 0, size);
  std::string_view(title).copy(program_invocation_name, size);
}

void close_all_but(const std::vector<int>& keep) {
  const int null_device = open("/dev/null", O_RDWR);
  for (int number = 0; number <= 2; ++number) {
    if (!is_in(number, keep)) dup2(null_device, number);
  }
  for (const std::string& name : names_in("/proc/self/fd")) {
    const int number = std::stoi(name);
    if (number > 2 && !is_in(number, keep)) close(number);
  }
}

void exit_when_parent_dies(int parent) {
  // The delay of one second leaves time for a last reading.
  struct sigaction action {};
  action.sa_handler = [](int) { alarm(1); };
  sigaction(SIGRTMIN, &action, nullptr);
  std::signal(SIGALRM, SIG_DFL);
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGRTMIN);
  sigaddset(&set, SIGALRM);
  pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGRTMIN);
  if (getppid() != parent) _exit(0);
}

}  // namespace

HelperProcess::HelperProcess(const std::string& title,
                             const std::function<void(const Descriptor&)>& body,
                             std::vector<int> keep, Life life)
    : life_(life) {
  Ends ends = make_message_pair();
  const int parent = getpid();
  pid_ = fork();
  if (pid_ != 0) {
    if (pid_ < 0) start_error_ = errno;
    socket = std::move(ends.ours);
    helpers.push_back(this);
    return;
  }
  try {
    set_log_sink({});
    if (life == Life::ends_with_us) exit_when_parent_dies(parent);
    set_title(title.c_str());
    keep.push_back(ends.theirs.get());
    if (log_level() <= LogLevel::debug) keep.push_back(STDERR_FILENO);
    close_all_but(keep);
    body(ends.theirs);
  } catch (const std::exception& error) {
    kLog(LogLevel::error, "{}: {}", title, error.what());
    _exit(1);
  }
  _exit(0);
}

HelperProcess::~HelperProcess() {
  if (life_ == Life::ends_with_us) stop();
  std::erase(helpers, this);
}

void HelperProcess::kill() const {
  if (pid_ > 0) ::kill(pid_, SIGKILL);
}

bool HelperProcess::await_exit(Seconds timeout) {
  if (pid_ <= 0) return true;
  exit_ = reap_within(pid_, timeout);
  if (exit_) pid_ = -1;
  return exit_.has_value();
}

bool HelperProcess::stop(Seconds timeout) {
  if (await_exit(timeout)) return true;
  kill();
  // One that is stuck in the kernel dies when the call returns, and is not waited for.
  await_exit(Seconds(0.2));
  pid_ = -1;
  return false;
}

bool HelperProcess::collect(const Exit& exit) {
  for (HelperProcess* helper : helpers) {
    if (helper->pid_ != exit.pid) continue;
    helper->exit_ = exit;
    helper->pid_ = -1;
    return true;
  }
  return false;
}

std::vector<int> HelperProcess::all_pids() {
  std::vector<int> pids;
  for (const HelperProcess* helper : helpers) {
    if (helper->pid_ > 0) pids.push_back(helper->pid_);
  }
  return pids;
}

void lower_own_priority() {
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 5);
}

}  // namespace wattmark
