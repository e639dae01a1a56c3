#include "slurm/job_cpu_time.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "formats/pattern.hpp"
#include "model/strf.hpp"
#include "text/numbers.hpp"

namespace wattmark {
namespace {

/// Any user can give a process this title, so its owner counts too.
bool is_step_of(const std::string& job, const std::string& pid) {
  const Path folder = "/proc/" + pid;
  struct stat status {};
  return stat(folder.c_str(), &status) == 0 && status.st_uid == geteuid() &&
         read_attribute(folder / "comm", 16) == "slurmstepd" &&
         read_attribute(folder / "cmdline", 64)
             .value_or("")
             .starts_with(strf("slurmstepd: [{}.", job));
}

}  // namespace

JobCpuTime::JobCpuTime(const Path& sysfs, const HookJob& job) : job_(job.id) {
  const Path root = sysfs / "fs/cgroup";
  // The node's name is in the path if Slurm was built to run several slurmd on one machine.
  for (const std::string& scope :
       {std::string("slurmstepd.scope"), job.node + "_slurmstepd.scope"}) {
    const Path folder = root / "system.slice" / scope;
    files_.push_back(folder / ("job_" + job.id) / "cpu.stat");
    if (!job.unique_id.empty()) files_.push_back(folder / job.unique_id / "cpu.stat");
  }
  for (const std::string& top : {std::string("slurm"), "slurm_" + job.node})
    files_.push_back(root / "cpuacct" / top / strf("uid_{}/job_{}/cpuacct.usage", job.uid, job.id));
}

std::optional<Seconds> JobCpuTime::read_cgroup() const {
  for (const Path& file : files_) {
    const std::optional<std::string> text = read_attribute(file, 256);
    if (!text) continue;
    if (const std::optional<double> nanoseconds = parse_number(*text))
      return Seconds(*nanoseconds / 1e9);
    if (const std::optional<double> microseconds = find_in(*text, R"(^usage_usec (\d+))").number())
      return Seconds(*microseconds / 1e6);
  }
  return std::nullopt;
}

bool JobCpuTime::look() {
  const std::optional<Seconds> now = read_cgroup();
  if (!now && !of_cgroup_) return look_at_steps();
  // Without PrologFlags=Contain, the cgroup goes whenever the job has no step on this node.
  if (of_cgroup_ && now < of_cgroup_) of_earlier_cgroups_ += *of_cgroup_;
  of_cgroup_ = now.value_or(Seconds(0));
  return now.has_value();
}

bool JobCpuTime::look_at_steps() {
  for (const std::string& name : names_in("/proc")) {
    const std::optional<int> pid = parse_count(name);
    if (pid && !steps_.contains(*pid) && is_step_of(job_, name))
      steps_.emplace(*pid, std::pair(WatchedTree(*pid), Seconds(0)));
  }
  for (auto step = steps_.begin(); step != steps_.end();) {
    auto& [tree, time] = step->second;
    time = std::max(time, tree.cpu_time());
    const bool has_ended = tree.has_ended();
    if (has_ended) of_earlier_steps_ = of_earlier_steps_.value_or(Seconds(0)) + time;
    step = has_ended ? steps_.erase(step) : std::next(step);
  }
  return !steps_.empty();
}

std::optional<Seconds> JobCpuTime::total() const {
  if (of_cgroup_) return of_earlier_cgroups_ + *of_cgroup_;
  std::optional<Seconds> total = of_earlier_steps_;
  for (const auto& [pid, step] : steps_) total = total.value_or(Seconds(0)) + step.second;
  return total;
}

}  // namespace wattmark
