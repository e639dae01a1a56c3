#include "run/provenance.hpp"

#include <pwd.h>
#include <unistd.h>

#include "formats/pattern.hpp"
#include "launch/slurm_variables.hpp"
#include "os/filter.hpp"
#include "text/numbers.hpp"

namespace wattmark {
namespace {

std::string user_name() {
  const passwd* user = getpwuid(geteuid());
  return user != nullptr ? user->pw_name : std::to_string(geteuid());
}

bool is_in_checkout(const Path& start) {
  std::error_code ignored;
  for (Path folder = std::filesystem::canonical(start, ignored); !folder.empty();
       folder = folder.parent_path()) {
    if (is_present(folder / ".git")) return true;
    if (folder == folder.root_path()) break;
  }
  return false;
}

std::optional<GitState> git_state(const Path& folder) {
  if (!is_in_checkout(folder)) return std::nullopt;
  const auto git = [&](const std::vector<std::string>& arguments) {
    // It must take no lock that the user's own git would then meet, and start no daemon.
    Command command{{"git", "--no-optional-locks", "-c", "core.fsmonitor=false"}};
    append(command.arguments, arguments);
    command.folder = folder;
    return run_program(command, Seconds(2));
  };
  // Files that are not tracked do not count, or the results folder would make every tree dirty.
  const ProgramResult status =
      git({"status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--untracked-files=no"});
  if (status.timed_out) {
    const ProgramResult head = git({"rev-parse", "--verify", "HEAD"});
    return head.succeeded ? std::optional(GitState{last_line(head.output)}) : std::nullopt;
  }
  const Match commit = find_in(status.output, "^# branch.oid ([0-9a-f]+)$");
  if (!status.succeeded || !commit) return std::nullopt;
  return GitState{commit.text(), static_cast<bool>(find_in(status.output, "^[12u] "))};
}

void add_request(SlurmJob& job) {
  const std::optional<int> per_task = slurm_count("SLURM_CPUS_PER_TASK");
  const std::optional<int> on_node = slurm_count("SLURM_CPUS_ON_NODE");
  const std::optional<int> mebibytes = slurm_count("SLURM_MEM_PER_NODE");
  if (const std::optional<int> each = slurm_count("SLURM_MEM_PER_CPU"); each && !mebibytes)
    job.memory_per_cpu = Bytes(*each * kMebibyte);
  job.gpus_per_task = slurm_count("SLURM_GPUS_PER_TASK");
  // As one of srun's tasks, or as the script of several nodes, the command is a part of the job.
  if (const std::optional<int> tasks = slurm_count("SLURM_STEP_NUM_TASKS"); tasks > 1) {
    job.step_tasks = tasks;
    job.cpus = per_task;
    return;
  }
  if (job.nodes > 1) return;
  if (const std::optional<int> tasks = slurm_count("SLURM_NTASKS"); tasks > 1) job.tasks = tasks;
  job.cpus = on_node;
  if (per_task || job.tasks)
    job.cpus = static_cast<int>(std::min(1e9, 1.0 * per_task.value_or(1) * job.tasks.value_or(1)));
  const std::optional<int> cpus = on_node ? on_node : job.cpus;
  if (mebibytes) job.memory = Bytes(*mebibytes * kMebibyte);
  if (job.memory_per_cpu && cpus) job.memory = *job.memory_per_cpu * *cpus;
}

std::optional<SlurmJob> slurm_job() {
  SlurmJob job{slurm_text("SLURM_JOB_ID"), slurm_text("SLURM_JOB_ACCOUNT"),
               slurm_text("SLURM_JOB_PARTITION"), slurm_text("SLURM_ARRAY_TASK_ID"),
               slurm_count("SLURM_JOB_NUM_NODES")};
  if (job.job.empty()) return std::nullopt;
  job.restarts = slurm_count("SLURM_RESTART_COUNT");
  add_request(job);
  // Slurm sets these two since 23.02.
  const std::optional<double> start = parse_number(slurm_text("SLURM_JOB_START_TIME"));
  const std::optional<double> end = parse_number(slurm_text("SLURM_JOB_END_TIME"));
  if (start && end && *end > *start) {
    job.unix_start = Seconds(*start);
    job.time_limit = Seconds(*end - *start);
  }
  return job;
}

}  // namespace

Provenance find_provenance(const Path& folder) {
  return {.user = user_name(), .git = git_state(folder), .slurm = slurm_job()};
}

}  // namespace wattmark
