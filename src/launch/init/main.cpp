// The first process of a measured container, linked statically so that it runs in any image.
//
// An engine's client knows neither the job's CPU time nor its memory, its control group is gone by
// the time that it ends, and starting it takes up to seconds. So this waits until the container is
// up, starts the command when wattmark says so, and reports what the kernel counted. It also passes
// signals on, which a first process would otherwise ignore, and serves as `wattmark mark`.

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

#include "launch/init/protocol.hpp"
#include "model/job_message.hpp"

namespace wattmark::init {
namespace {

constexpr int kCouldNotStart = 125;

void send_news(const std::string& news) {
  // Open for reading too, so that a wattmark that has gone raises no SIGPIPE.
  const int pipe = open(kNews, O_RDWR | O_NONBLOCK | O_CLOEXEC);
  if (write(pipe, news.c_str(), news.size() + 1) < 0) std::perror(kNews);
  close(pipe);
}

/// False if wattmark has gone.
bool await_go(int orders) {
  for (char order = 1; order != kGo;) {
    pollfd watched{orders, POLLIN};
    if (read(orders, &order, 1) == 0) return false;
    if (order != kGo) poll(&watched, 1, 1000);
  }
  return true;
}

int start(char** command, const sigset_t& blocked) {
  const int pid = fork();
  if (pid != 0) {
    setpgid(pid, pid);
    return pid;
  }
  setpgid(0, 0);
  tcsetpgrp(STDIN_FILENO, getpid());
  const char* path = std::getenv("PATH");
  setenv("PATH", ((path != nullptr ? path : "/usr/bin:/bin") + (':' + std::string(kBin))).c_str(),
         1);
  sigprocmask(SIG_UNBLOCK, &blocked, nullptr);
  execvp(command[0], command);
  const int failure = errno;
  send_news("failed " + std::to_string(failure));
  _exit(failure == ENOENT || failure == ENOTDIR ? 127 : 126);
}

/// Of the command and its orphans. RUSAGE_CHILDREN would include the engine's set-up.
struct Usage {
  long microseconds = 0;
  long kibibytes = 0;

  void add(const rusage& more) {
    microseconds += (more.ru_utime.tv_sec + more.ru_stime.tv_sec) * 1000000 +
                    more.ru_utime.tv_usec + more.ru_stime.tv_usec;
    kibibytes = std::max(kibibytes, more.ru_maxrss);
  }

  /// Adds the processes that the command has left running, which end with the container.
  void add_living() {
    // Anywhere but in a PID namespace of our own, /proc shows other people's processes too.
    DIR* listing = getpid() == 1 ? opendir("/proc") : nullptr;
    if (listing == nullptr) return;
    while (const dirent* entry = readdir(listing)) {
      if (std::strtol(entry->d_name, nullptr, 10) <= 1) continue;
      const std::string path = "/proc/" + std::string(entry->d_name) + "/stat";
      std::array<char, 1024> line{};
      const int file = open(path.c_str(), O_RDONLY);
      const bool was_read = read(file, line.data(), line.size() - 1) > 0;
      close(file);
      char* field = std::strrchr(line.data(), ')');
      if (!was_read || field == nullptr) continue;
      // Fields 14 to 17 of proc(5). The first after the name is a letter.
      field += 3;
      for (int number = 4; number <= 17; ++number) {
        const long value = std::strtol(field, &field, 10);
        if (number >= 14) microseconds += value * (1000000 / sysconf(_SC_CLK_TCK));
      }
    }
    closedir(listing);
  }
};

/// Returns the command's wait status.
int handle_events(int child, int orders, const sigset_t& blocked, Usage& usage) {
  std::array<pollfd, 2> watched{{{signalfd(-1, &blocked, 0), POLLIN}, {orders, POLLIN}}};
  while (true) {
    poll(watched.data(), watched.size(), -1);
    char order = 0;
    if (watched[1].revents != 0 && read(orders, &order, 1) == 0) watched[1].fd = -1;
    if (order != 0) kill(-child, order);
    signalfd_siginfo signal{};
    if (watched[0].revents == 0 || read(watched[0].fd, &signal, sizeof signal) <= 0) continue;
    if (signal.ssi_signo != SIGCHLD) kill(-child, static_cast<int>(signal.ssi_signo));
    int status = 0;
    rusage used{};
    for (int pid = 0; (pid = wait4(-1, &status, WNOHANG, &used)) > 0;) {
      usage.add(used);
      if (pid == child) return status;
    }
  }
}

int supervise(char** command) {
  sigset_t blocked;
  sigfillset(&blocked);
  sigprocmask(SIG_BLOCK, &blocked, nullptr);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const int orders = open(kOrders, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (orders < 0) {
    std::perror(kOrders);
    return kCouldNotStart;
  }
  send_news("ready");
  const int child = await_go(orders) ? start(command, blocked) : -1;
  if (child < 0) return kCouldNotStart;
  Usage usage;
  const int status = handle_events(child, orders, blocked, usage);
  usage.add_living();
  send_news("ended " + std::to_string(status) + ' ' + std::to_string(usage.microseconds) + ' ' +
            std::to_string(usage.kibibytes));
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int mark(int count, char** arguments) {
  JobMessage message{.rank = own_rank()};
  for (int i = 0; i < count; ++i) {
    const std::string_view argument = arguments[i];
    if (argument == "--end") {
      message.kind = "end";
    } else if (argument == "--work" && i + 1 < count) {
      message.detail = arguments[++i];
    } else if (argument.starts_with("--work=")) {
      message.detail = argument.substr(argument.find('=') + 1);
    } else if (argument != "--quiet") {
      message.name = argument.substr(0, kLongestPhaseName);
    }
  }
  send_news("mark " + message.encoded());
  return 0;
}

}  // namespace
}  // namespace wattmark::init

int main(int argc, char** argv) {
  const std::string verb = argc > 2 ? argv[1] : "";
  if (verb == "init") return wattmark::init::supervise(argv + 2);
  if (verb != "mark") {
    std::fputs("error: inside a container, wattmark can only do: wattmark mark NAME\n", stderr);
    return 2;
  }
  return wattmark::init::mark(argc - 2, argv + 2);
}
