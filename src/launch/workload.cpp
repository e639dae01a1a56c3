#include "launch/workload.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "os/descriptor.hpp"
#include "os/files.hpp"
#include "os/log.hpp"
#include "os/process_table.hpp"

namespace wattmark {
namespace {

constexpr Log kLog("launch");

std::string explain(const std::string& program, int failure) {
  if (failure != ENOENT) return describe_errno(failure);
  const bool is_path = program.find('/') != std::string::npos;
  if (is_path && is_present(program)) return "its interpreter was not found";
  if (is_present(program)) return strf("command not found. Did you mean ./{}?", program);
  if (program.find(' ') == std::string::npos) return "command not found";
  return "command not found. Give each argument as a word of its own, or use sh -c '...'";
}

}  // namespace

Workload::Workload(const Command& command) {
  const Spawned child = spawn(command);
  pid_ = child.pid;
  if (child.failure == 0) {
    kLog(LogLevel::debug, "started {} as PID {}", command.arguments[0], pid_);
    return;
  }
  failure_ = strf("cannot run '{}': {}", command.arguments[0],
                  explain(command.arguments[0], child.failure));
  ending_ = {.status = Status::failed,
             .exit_code = child.failure == ENOENT || child.failure == ENOTDIR ? 127 : 126};
}

void Workload::collect(const Exit& exit) {
  ending_.cpu_time = ending_.cpu_time.value_or(Seconds(0)) + exit.cpu_time;
  ending_.max_rss = std::max(ending_.max_rss.value_or(Bytes(0)), exit.max_rss);
  if (exit.pid != pid_) return;
  ending_.signal = exit.signal;
  ending_.exit_code = exit.signal ? 128 + *exit.signal : exit.code.value_or(0);
  ending_.status = ending_.exit_code == 0 ? Status::ok : Status::failed;
}

bool Workload::shares_our_group() const {
  return !has_ended() && getpgid(pid_) == getpgrp();
}

void Workload::signal(int number) const {
  if (has_ended()) return;
  kLog(LogLevel::info, "passing signal {} on to PID {}", number, pid_);
  kill(pid_, number);
}

bool Workload::signal_all(int number, const std::vector<int>& ours) {
  bool any = false;
  for (const int pid : descendants_of(getpid(), ours)) {
    const std::optional<ProcessFacts> facts = process_facts(pid);
    if (facts && !facts->ended && kill(pid, number) == 0) any = true;
  }
  return any;
}

}  // namespace wattmark
