#include "slurm/hook_job.hpp"

#include <cstdlib>

#include "cluster/engines/slurm_allocation.hpp"
#include "formats/pattern.hpp"
#include "launch/slurm_variables.hpp"
#include "model/error.hpp"
#include "os/environment.hpp"

namespace wattmark {
namespace {

/// Empty unless it has that form. Each of these becomes a part of a path.
std::string checked_variable(const char* name, const char* pattern) {
  std::string text = slurm_text(name);
  return find_in(text, pattern) ? text : "";
}

std::optional<int> cpus_on_node(const HookJob& job) {
  const std::vector<int> counts = counts_by_node(slurm_text("SLURM_JOB_CPUS_PER_NODE"));
  if (counts.empty()) return std::nullopt;
  if (std::ranges::min(counts) == std::ranges::max(counts)) return counts[0];
  try {
    const std::vector<std::string> nodes = expand_node_list(slurm_text("SLURM_NODELIST"));
    const auto position = static_cast<size_t>(std::ranges::find(nodes, job.node) - nodes.begin());
    if (position < std::min(nodes.size(), counts.size())) return counts[position];
  } catch (const Error&) {
    // The idle energy is then shared by CPU time, as the run says.
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

HookJob find_hook_job() {
  const std::string uid = checked_variable("SLURM_JOB_UID", R"(\A\d{1,10}\z)");
  HookJob job{.id = checked_variable("SLURM_JOB_ID", R"(\A\d{1,20}\z)"),
              .node = slurm_node_name(),
              .cluster = slurm_text("SLURM_CLUSTER_NAME"),
              .unique_id = checked_variable("SLURM_JOB_SLUID", R"(\A\w+\z)"),
              .gpus = slurm_text("CUDA_VISIBLE_DEVICES")};
  if (job.id.empty() || uid.empty()) {
    throw Error(
        "there is no SLURM_JOB_ID or SLURM_JOB_UID. This command is for the Prolog and Epilog of "
        "slurm.conf");
  }
  job.uid = static_cast<unsigned>(std::stoul(uid));
  if (job.gpus.empty() || job.gpus == "NoDevFiles") job.gpus = slurm_text("SLURM_JOB_GPUS");
  return job;
}

Provenance provenance_of(const HookJob& job) {
  const std::string user = slurm_text("SLURM_JOB_USER");
  return {.user = user.empty() ? std::to_string(job.uid) : user,
          .slurm = SlurmJob{.job = job.id,
                            .account = slurm_text("SLURM_JOB_ACCOUNT"),
                            .partition = slurm_text("SLURM_JOB_PARTITION"),
                            .nodes = slurm_count("SLURM_JOB_NUM_NODES"),
                            .restarts = slurm_count("SLURM_JOB_RESTART_COUNT"),
                            .cpus = cpus_on_node(job)}};
}

void reset_environment(const HookJob& job) {
  for (const std::string& entry : whole_environment()) {
    const std::string name = entry.substr(0, entry.find('='));
    if (find_in(name, R"(\A(HOME|TMPDIR|(WATTMARK|XDG|SQUEUE|SPANK)_.*|.*_VISIBLE_DEVICES)\z)"))
      unsetenv(name.c_str());
  }
  setenv("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", 1);
  setenv("WATTMARK_NODE", job.node.c_str(), 1);
  // Outside the job's cgroup, Slurm's numbers are those of the whole node. AMD's cards go by this
  // variable too, when ROCm's own are unset.
  setenv("CUDA_VISIBLE_DEVICES", job.gpus.c_str(), 1);
  setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 1);
}

}  // namespace wattmark
