#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "cli/command.hpp"
#include "cli/export.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "cli/tmux.hpp"
#include "os/process_table.hpp"
#include "present/quantities.hpp"
#include "run/supervisor.hpp"

namespace wattmark {
namespace {

constexpr Option kWatchFor{"for", "10m",
                           "Stop after this long; default: when it ends, or at Ctrl-C",
                           parse_duration_from_ms<100>};
constexpr Option kReadyFd{"ready-fd", "N",
                          "For programs: write a line to this descriptor once measuring has begun",
                          parse_count_in<1, 65535>};

struct Target {
  int pid = 0;
  std::vector<std::string> command;
  std::vector<std::string> environment;
};

Target target_from(const std::string& operand) {
  const int pid = parse_count(operand).value_or(0);
  if (pid == 0) throw Error("'{}' is not a process id. ps or nvidia-smi lists them", operand);
  const std::optional<ProcessFacts> facts = process_facts(pid);
  // /proc may hide other users' processes. Signal 0 is only a question, and is never delivered.
  const bool is_anothers = kill(pid, 0) != 0 && errno == EPERM;
  if (is_anothers) {
    throw Error("process {} belongs to another user. Run wattmark attach as that user, or as root",
                pid);
  }
  if (!facts || facts->ended)
    throw Error("there is no process {}. It has ended, or it is on another machine", pid);
  if (pid == getpid()) throw Error("process {} is this wattmark itself", pid);
  std::vector<std::string> command =
      strings_of_process(pid, "cmdline").value_or(std::vector<std::string>());
  // A program that renames itself leaves empty arguments behind.
  while (!command.empty() && command.back().empty()) command.pop_back();
  if (command.empty()) command = {facts->name};
  return {pid, command, strings_of_process(pid, "environ").value_or(std::vector<std::string>())};
}

/// The process's variables say which GPUs it has, and which of Slurm's jobs it is in.
void adopt_variables(const Target& target) {
  for (const std::string& entry : target.environment) {
    const std::string name = entry.substr(0, entry.find('='));
    const bool is_wanted = name.ends_with("_VISIBLE_DEVICES") || name == "CUDA_DEVICE_ORDER" ||
                           name == "GPU_DEVICE_ORDINAL" || name.starts_with("SLURM_");
    if (is_wanted && name.size() < entry.size()) setenv(name.c_str(), &entry[name.size() + 1], 1);
  }
}

int attach(const Settings& settings) {
  const Target target = target_from(settings.operands[0]);
  Plan plan = plan_from(settings, target.command);
  plan.attached_pid = target.pid;
  // A settings file may give these for `run`.
  plan.repeat = 1;
  plan.warmup = 0;
  plan.timeout.reset();
  plan.metrics.clear();
  if (!settings.is_given(option::kWork)) plan.work.reset();
  RunOptions run_options = run_options_from(settings);
  run_options.followers = export_followers(settings);
  const std::optional<Seconds> watch_for = settings.get(kWatchFor);
  run_options.make_workload = [&](const Command& /*command*/) {
    return make_attached_workload(target.pid, watch_for);
  };
  settings.announce_project_settings(attach_subcommand().options);
  if (wants_tmux(settings)) return run_in_tmux(settings, plan.name, settings.is_quiet());
  if (const std::optional<int> ready = settings.get(kReadyFd)) {
    run_options.on_trial_start = [ready](const std::string& address) {
      write_all(*ready, address + '\n');
    };
  } else if (!settings.is_quiet()) {
    say(strf("Measuring process {} ({}) {}. Ctrl-C stops only the measuring.\n", target.pid,
             printable(plan.name),
             watch_for ? "for " + quantity(watch_for->value, "s") : "until it ends"));
  }
  adopt_variables(target);
  const Measured measured = measure(plan, run_options);
  say_outcome(measured, settings);
  if (settings.wants_json()) print_result(measured.summary, settings);
  return measured.exit_code;
}

}  // namespace

Subcommand attach_subcommand() {
  return {
      .name = "attach",
      .purpose = "Measure a process that is already running, and its children",
      .example = "wattmark attach 41210 --for 10m",
      .operands = {Operands::one, "PID", "It is only watched, and never signalled"},
      .options = list_of(kWatchFor, option::kOut, option::kName, option::kTag,
                         option::kWork.with_help("Work done in that time, such as 5000:request"),
                         option::kWholeNode, option::kGpus, option::kInterval, option::kDriverWait,
                         option::kNodeMeter, option::kTmux, option::kDetach, option::kJson,
                         kReadyFd, option::kForCarbon, option::kForExport),
      .run = attach};
}

}  // namespace wattmark
