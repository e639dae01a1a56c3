#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <map>

#include "cluster/nodes.hpp"
#include "formats/pattern.hpp"
#include "model/error.hpp"
#include "os/environment.hpp"
#include "os/filter.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr Seconds kSlurmTimeout{60};

std::vector<std::string> lines_of(const std::vector<std::string>& command) {
  const std::string text = filter_through(command, "", kSlurmTimeout);
  const std::vector<std::string_view> lines = split(trim(text), '\n');
  if (text.empty()) return {};
  return {lines.begin(), lines.end()};
}

/// The partition's nodes that can take a job. The others are added to `site`, with an error.
std::string usable_nodes(const std::string& partition, Site& site) {
  std::vector<std::string> usable;
  for (const std::string& line : lines_of({"sinfo", "--noheader", "--Node", "--format=%N %P %T"})) {
    const std::vector<std::string_view> fields = words_of(line);
    if (fields.size() < 3 ||
        !(partition.empty() ? fields[1].ends_with('*')
                            : fields[1] == partition || fields[1] == partition + '*'))
      continue;
    const std::string_view state = fields[2];
    if (find_in(state, "^(idle|mixed|allocated|completing|planned)") && !state.ends_with('*')) {
      usable.emplace_back(fields[0]);
    } else {
      site.nodes.push_back(
          {.name = std::string(fields[0]), .error = strf("Slurm has it as {}", state)});
    }
  }
  if (usable.empty())
    throw Error("the {} partition has no node that is up. See sinfo",
                partition.empty() ? "default" : partition);
  return join(usable, ",");
}

/// salloc runs a shell that prints its variables and then waits until this process ends.
void allocate(const SlurmRequest& request, Site& site) {
  std::vector<std::string> salloc{"salloc", "--job-name=wattmark", "--no-kill",
                                  "--kill-command=TERM", "--exclusive"};
  if (!request.partition.empty()) salloc.push_back("--partition=" + request.partition);
  const auto chooses_nodes = [](const std::string& argument) {
    return argument.starts_with("-N") || argument.starts_with("-w") ||
           argument.starts_with("--node");
  };
  if (parse_count(request.nodes)) {
    salloc.push_back("--nodes=" + request.nodes);
  } else if (std::ranges::none_of(request.arguments, chooses_nodes)) {
    salloc.push_back("--nodelist=" + (request.nodes.empty() ? usable_nodes(request.partition, site)
                                                            : request.nodes));
  }
  append(salloc, request.arguments);
  append(salloc, {"sh", "-c", "env -0; printf '\\0'; exec cat >/dev/null"});
  Ends variables = make_pipe();
  Ends hold = make_pipe();
  // Until it is granted, salloc must die with us. Then it ends by itself, and gives the nodes back.
  const Spawned child = spawn({.arguments = salloc,
                               .input = hold.ours.get(),
                               .output = variables.theirs.get(),
                               .ends_with_us = true,
                               .parent_death_signal = SIGHUP,
                               .has_own_session = true});
  if (child.failure != 0) throw Error("cannot run salloc: {}", describe_errno(child.failure));
  variables.theirs.close();
  std::string text;
  for (std::array<char, 4096> block{}; !text.ends_with(std::string(2, '\0'));) {
    const ssize_t count = read(variables.ours.get(), block.data(), block.size());
    if (count <= 0) throw Error("Slurm granted no allocation");
    text.append(block.data(), count);
  }
  for (size_t at = 0; at < text.size(); at = text.find('\0', at) + 1) {
    const std::string entry = text.c_str() + at;
    if (entry.starts_with("SLURM_"))
      setenv(entry.substr(0, entry.find('=')).c_str(), entry.c_str() + entry.find('=') + 1, 1);
  }
  site.allocation = std::move(hold.theirs);
}

}  // namespace

Site site_of_slurm(const SlurmRequest& request) {
  if (!is_installed("srun")) throw Error("--slurm needs Slurm's srun, which is not installed");
  Site site;
  const bool is_inside = environment_variable("SLURM_JOB_ID").has_value();
  if (is_inside && (!request.partition.empty() || !request.arguments.empty()))
    throw Error("--partition and --slurm-arg are for a new allocation, and this is inside one");
  if (!is_inside) allocate(request, site);
  const std::string granted = environment_variable("SLURM_JOB_NODELIST").value_or("");
  const std::optional<int> count = parse_count(request.nodes);
  const bool is_subset = is_inside && !request.nodes.empty() && !count;
  std::vector<std::string> names =
      lines_of({"scontrol", "show", "hostnames", "--", is_subset ? request.nodes : granted});
  if (count) names.resize(std::min<size_t>(names.size(), *count));
  std::map<std::string, std::string> addresses;
  for (const std::string& line :
       lines_of({"sinfo", "--noheader", "--all", "--Node", "--format=%N %o"}))
    addresses[line.substr(0, line.find(' '))] = line.substr(line.find(' ') + 1);
  for (const std::string& name : names) {
    // One task with all that the job has on the node, beside any ranks of the user's.
    const auto through_srun = [name](const std::vector<std::string>& command) {
      std::vector<std::string> srun{"srun", "--quiet", "--nodes=1", "--ntasks=1"};
      append(srun, {"--ntasks-per-node=1", "--nodelist=" + name, "--overlap", "--whole",
                    "--cpu-bind=none", "--mpi=none", "--export=ALL", "--job-name=wattmark"});
      append(srun, command);
      return srun;
    };
    site.nodes.push_back(
        {name, addresses.contains(name) ? addresses[name] : name, "", "", through_srun});
  }
  for (const Node& node : site.nodes) check_node_name(node.name);
  if (names.empty()) throw Error("Slurm names no nodes for this job");
  return site;
}

}  // namespace wattmark
