#include "launch/workload.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "launch/log.hpp"
#include "os/descriptor.hpp"
#include "os/files.hpp"
#include "os/process_table.hpp"

namespace wattmark {
namespace {

std::string describe_exec_error(const std::string& program, int failure) {
  if (failure != ENOENT) return describe_errno(failure);
  const bool is_path = program.find('/') != std::string::npos;
  if (is_path && is_present(program)) return "its interpreter was not found";
  if (is_present(program)) return strf("command not found. Did you mean ./{}?", program);
  if (program.find(' ') == std::string::npos) return "command not found";
  return "command not found. Give each argument as a word of its own, or use sh -c '...'";
}

class HostWorkload : public Workload {
 public:
  explicit HostWorkload(Command command) : command_(std::move(command)) {}

  void start() override {
    const Spawned child = spawn(command_);
    const std::string& program = command_.arguments[0];
    pid_ = child.pid;
    if (child.failure == 0) return kLog(LogLevel::debug, "started {} as PID {}", program, pid_);
    failure_ = strf("cannot run '{}': {}", program, describe_exec_error(program, child.failure));
    end_with(child.failure == ENOENT || child.failure == ENOTDIR ? 127 : 126, std::nullopt);
  }

  /// The command's orphans are our children too.
  void collect(const Exit& exit) override {
    ending_.cpu_time = ending_.cpu_time.value_or(Seconds(0)) + exit.cpu_time;
    ending_.max_rss = std::max(ending_.max_rss.value_or(Bytes(0)), exit.max_rss);
    if (exit.pid == pid_) end_with(exit.code, exit.signal);
  }

  bool shares_our_group() const override { return !has_ended() && getpgid(pid_) == getpgrp(); }

  void signal(int number) override {
    if (has_ended()) return;
    kLog(LogLevel::info, "passing signal {} on to PID {}", number, pid_);
    kill(pid_, number);
  }

  bool signal_all(int number, const std::vector<int>& ours) override {
    bool any = false;
    for (const int pid : descendants_of(getpid(), ours)) {
      if (is_living(pid) && kill(pid, number) == 0) any = true;
    }
    return any;
  }

 private:
  Command command_;
};

}  // namespace

void Workload::end_with(std::optional<int> code, std::optional<int> signal) {
  ending_.signal = signal;
  ending_.exit_code = signal ? 128 + *signal : code.value_or(0);
  ending_.status = ending_.exit_code == 0 ? Status::ok : Status::failed;
}

std::unique_ptr<Workload> make_host_workload(Command command) {
  return std::make_unique<HostWorkload>(std::move(command));
}

}  // namespace wattmark
