#include <unistd.h>

#include <algorithm>
#include <map>

#include "bench/invocation.hpp"
#include "cli/command.hpp"
#include "cli/outliers.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "cluster/agent.hpp"
#include "cluster/campaign.hpp"
#include "fleet/fleet.hpp"
#include "model/secrets.hpp"
#include "present/summary_text.hpp"
#include "results/carbon_fill.hpp"
#include "results/results.hpp"
#include "store/fleet_json.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr Flag kSlurm{"slurm", "In this allocation, or else in a new one"};
constexpr Option kInventory{"inventory", "FILE", "Ansible's; nodes are reached by ssh"};
constexpr Option kNodes{"nodes", "LIST", "Slurm's list or a count; Ansible's pattern"};
constexpr Option kPartition{"partition", "NAME", "For a new allocation"};
constexpr Option kSlurmArg{"slurm-arg", "ARG", "One more word for salloc, such as --gres=gpu:4",
                           parse_text, option::kRepeats};
constexpr Option kResume{"resume", "SET", "Repeat only what that set lacks"};
constexpr Flag kOnce{"once", "Run the command once, here, and measure every node meanwhile"};
constexpr Option kRounds{"rounds", "N", "The most rounds of network pairs; default 15",
                         parse_count_in<1>};
constexpr Option kWorkDir{"work-dir", "DIR", "On each node; default ~/.cache/wattmark/nodes",
                          parse_text, option::kSetting | option::kAnnounced};
constexpr Option kPackage{"package", "FILE", "A tarball to copy to nodes, instead of this program"};

/// The options of `run` and `bench` that `cluster` takes on behalf of its nodes.
OptionList node_options() {
  OptionList options;
  for (const AnyOption& each :
       list_of(option::kQuick, option::kSet, option::kRepeat.with_help("Trials on each node"),
               option::kForRun, option::kForBench)) {
    if (!each.is(option::kLocal | option::kSecret) && !is_in(each, options))
      options.push_back(each);
  }
  return options;
}

Roster roster_for(const Settings& settings) {
  Roster roster{.operands = masked(settings.operands),
                .is_command = settings.has_double_dash,
                .is_subset = settings.is_given(kNodes)};
  if (roster.is_command && roster.operands.empty()) throw Error("there is no command after --");
  for (const AnyOption& each : list_of(node_options(), kOnce)) {
    if (!settings.is_given(each) || each.is(option::kNotStored)) continue;
    for (const std::string& value : settings.all(each, parse_text))
      roster.options.push_back(strf("{}={}", each.name, masked(std::vector{value})[0]));
  }
  return roster;
}

/// By name, since the order in which a set stored them does not matter.
std::multimap<std::string, std::string> options_of(const Roster& roster) {
  std::multimap<std::string, std::string> options;
  for (const std::string& each : roster.options)
    options.emplace(each.substr(0, each.find('=')), each.substr(each.find('=') + 1));
  return options;
}

/// Restores the operands and options that the set was begun with, so that the new results can be
/// compared with the old.
Roster resume(Settings& settings) {
  const std::string set = settings.text(kResume);
  if (!is_folder(set)) throw Error("--resume: there is no folder {}", set);
  std::optional<Roster> earlier = read_roster(set);
  if (!earlier) throw Error("--resume: {} was not made by cluster", set);
  if (settings.is_given(option::kOut))
    throw Error("--resume goes on in the same folder, and takes no --out");
  const Roster now = roster_for(settings);
  const auto stored = options_of(*earlier);
  const auto has_mask = [](const std::vector<std::string>& texts) {
    return contains(join(texts, " "), kMask);
  };
  if (now.operands.empty() && has_mask(earlier->operands))
    throw Error(
        "--resume: the set's command holds a secret, which was not stored. Give the whole command "
        "again after --: {}",
        join(earlier->operands, " "));
  if (now.options.empty() && has_mask(earlier->options))
    throw Error(
        "--resume: the set's options hold a secret, which was not stored. Give them all again: "
        "--{}",
        join(earlier->options, " --"));
  // A set of 0.2.0 has its secrets in full.
  auto stored_masked = stored;
  for (auto& [name, value] : stored_masked) value = masked(std::vector{value})[0];
  if ((!now.operands.empty() && now.operands != masked(earlier->operands)) ||
      (!now.options.empty() && options_of(now) != stored_masked))
    throw Error(
        "--resume: that set was begun with other benchmarks or options. Leave them out to go on "
        "with those");
  if (now.operands.empty()) settings.operands = earlier->operands;
  for (const AnyOption& each : list_of(node_options(), kOnce)) {
    for (const auto& [name, value] : stored) {
      if (now.options.empty() && name == each.name) settings.give(each, value);
    }
  }
  return *earlier;
}

void choose_benchmarks(const Settings& settings, Campaign& campaign) {
  const std::vector<Manifest> manifests = chosen_manifests(settings);
  const Named<std::string> given = parse_settings(settings.all(option::kSet), manifests);
  for (const Manifest& manifest : manifests) {
    Named<std::string> parameters;
    std::string missing;
    for (const Parameter& parameter : manifest.parameters) {
      const std::string* value = setting_for(given, manifest, parameter);
      const bool is_server =
          manifest.traits.topology == Topology::pairs && parameter.name == "server";
      if (value != nullptr && is_server)
        throw Error("--set server: cluster starts its own iperf3 servers");
      if (value == nullptr && !parameter.default_value && !is_server) missing = parameter.name;
      if (value == nullptr) continue;
      // Each node checks that a path exists.
      if (!parameter.is_path()) checked_setting(manifest, parameter, *value);
      parameters.emplace_back(parameter.name, *value);
    }
    if (!missing.empty() && !settings.operands.empty())
      throw Error("{} cannot run: it needs --set {}=VALUE", manifest.name, missing);
    const Parameter* direct = manifest.parameter("direct");
    const std::string* mode = direct != nullptr ? setting_for(given, manifest, *direct) : nullptr;
    if (mode == nullptr && direct != nullptr && direct->default_value)
      mode = &*direct->default_value;
    if (missing.empty())
      campaign.benchmarks.push_back({manifest, parameters, name_of_run(manifest, mode)});
  }
}

/// Whether the command that the nodes will run has any use for the option.
bool applies(const AnyOption& each, const Campaign& campaign) {
  if (campaign.command.empty()) return is_in(each, option::kForBench);
  // For a job that runs once, nodes only watch. They run no trials of their own.
  const OptionList for_trials = list_of(option::kMetric, option::kWork, option::kRepeat,
                                        option::kWarmup, option::kTimeout, option::kImage);
  return each == kOnce ||
         (is_in(each, option::kForRun) && !(campaign.is_once && is_in(each, for_trials)));
}

/// Includes values from files and variables, because nodes may not have the same ones.
Named<std::string> values_for_nodes(const Settings& settings, const Campaign& campaign,
                                    const Plan& plan) {
  const bool needs_no_container = !campaign.command.empty() && !settings.is_given(option::kImage);
  Named<std::string> values;
  if (settings.is_on(option::kNoConfig)) values.emplace_back(option::kNoConfig.name, "");
  for (const AnyOption& each : node_options()) {
    // The campaign gives each task its own name and parameters.
    if (!applies(each, campaign) || each == option::kName || each == option::kSet) continue;
    if (needs_no_container && is_in(each, option::kForContainers) && !settings.is_given(each))
      continue;
    // Nodes may be offline, so a varying intensity is fetched here, after the run.
    if (each == option::kCarbon && plan.carbon.varies) continue;
    for (const std::string& value : settings.all(each, parse_text)) {
      if (each.is_flag() ? parse_switch(value) : !value.empty())
        values.emplace_back(each.name, each.is_flag() ? "" : value);
    }
  }
  return values;
}

Campaign campaign_from(const Settings& settings, const Plan& plan, bool is_command) {
  const int default_rounds = settings.is_on(option::kQuick) ? 5 : 15;
  Campaign campaign{
      .name = plan.name,
      .most_rounds = static_cast<size_t>(settings.get(kRounds).value_or(default_rounds)),
      .output = settings.wants_json() ? STDERR_FILENO : STDOUT_FILENO,
      .progress = progress_printer(settings)};
  if (is_command) {
    campaign.command = settings.operands;
    const std::string program = Path(campaign.command[0]).filename();
    campaign.is_once =
        settings.is_on(kOnce) || program == "srun" || program == "mpirun" || program == "mpiexec";
  } else {
    choose_benchmarks(settings, campaign);
  }
  for (const AnyOption& each : list_of(node_options(), kOnce)) {
    if (!settings.is_given(each) || applies(each, campaign)) continue;
    if (campaign.is_once) throw Error("{} is not for a job that runs once", each.dashed());
    throw Error("{} is not for {}", each.dashed(), is_command ? "a command" : "benchmarks");
  }
  campaign.options = values_for_nodes(settings, campaign, plan);
  return campaign;
}

Site site_from(const Settings& settings, const Roster& roster) {
  if (settings.is_on(kSlurm) == settings.is_given(kInventory))
    throw Error("cluster needs either --slurm or --inventory FILE{}",
                settings.is_on(kSlurm) ? ", and not both" : "");
  if (!settings.is_on(kSlurm) && (settings.is_given(kPartition) || settings.is_given(kSlurmArg)))
    throw Error("--partition and --slurm-arg go with --slurm");
  // A set that is resumed keeps to its own nodes, unless others are named.
  const bool keeps_nodes = settings.is_given(kResume) && !settings.is_given(kNodes);
  const std::string nodes =
      keeps_nodes && roster.is_subset ? join(roster.nodes, ",") : settings.text(kNodes);
  Site site = settings.is_on(kSlurm)
                  ? site_of_slurm({nodes, settings.text(kPartition), settings.all(kSlurmArg)})
                  : site_of_inventory(settings.text(kInventory), nodes);
  std::erase_if(site.nodes,
                [&](const Node& node) { return keeps_nodes && !is_in(node.name, roster.nodes); });
  if (site.nodes.empty())
    throw Error(
        "--resume: none of these nodes is in that set. To add some, name them with --nodes");
  for (Node& node : site.nodes) node.work_folder = settings.text(kWorkDir, node.work_folder);
  return site;
}

void add_to_roster(const Campaign& campaign, const Site& site, Roster& roster) {
  for (const Node& node : site.nodes) {
    if (!is_in(node.name, roster.nodes)) roster.nodes.push_back(node.name);
    std::erase_if(roster.problems, [&](const auto& error) { return error.first == node.name; });
  }
  roster.benchmarks.clear();
  if (roster.is_command) roster.benchmarks.push_back(campaign.name);
  for (const Campaign::Benchmark& each : campaign.benchmarks) {
    if (each.manifest.traits.topology == Topology::node || roster.nodes.size() > 1)
      roster.benchmarks.push_back(each.name);
  }
}

void charge_carbon(const Path& set, const Settings& settings, const Plan& plan) {
  if (!plan.carbon.varies) return;
  CarbonFiller filler({.source = plan.carbon, .access = grid_access_from(settings)});
  std::string reason;
  for (const RunFolder& run : find_runs(set)) {
    try {
      if (const Filled filled = filler.fill(run); !filled.reason.empty()) reason = filled.reason;
    } catch (const Error& error) {
      reason = error.what();
    }
  }
  if (!reason.empty())
    say_note(strf(
        "Carbon is not yet all from {0}: {1}. Later, run: wattmark carbon fill {2} --carbon {0}",
        plan.carbon.source, reason, set.string()));
}

/// Returns the exit status.
int print_findings(const Path& set, const Settings& settings, bool can_resume) {
  const FleetFindings found = judge_fleet(set, settings);
  SetSummary totals = load_set(set, Detail::totals);
  mark_partial(found, totals.totals);
  const std::string total = total_in_words(totals);
  const std::string total_line =
      total.empty() ? "" : '\n' + labelled(stdout_style(), Tone::strong, "Total", total);
  print(settings.wants_json() ? to_json(found, set, &totals.totals)
                              : fleet_text(found) + total_line);
  if (!settings.is_quiet()) say_saved(set);
  const auto advise = progress_printer(settings);
  if (can_resume && !found.missing.empty())
    advise(strf("To repeat only what is missing, add: --resume {}", set.string()));
  if (can_resume && (!found.faults.empty() || !found.outliers.empty()))
    advise(strf("To test a mended node again, move its folder out of {0}, and add: --resume {0}",
                set.string()));
  return found.verdict == FleetVerdict::findings ? exit_status::kCheckFailed : 0;
}

int cluster(const Settings& given) {
  Settings settings = given;
  Roster roster = settings.is_given(kResume) ? resume(settings) : roster_for(settings);
  const double threshold = threshold_from(settings);
  if (settings.is_given(option::kThreshold)) roster.threshold = threshold;
  if (settings.is_given(kPackage) && !is_present(settings.text(kPackage)))
    throw Error("--package: there is no file {}", settings.text(kPackage));
  const Plan plan = plan_from(
      settings, roster.is_command ? settings.operands : std::vector<std::string>{"cluster"});
  Campaign campaign = campaign_from(settings, plan, roster.is_command);
  if (campaign.is_once && settings.is_given(kResume))
    throw Error("a job that spans nodes cannot be resumed in part. Run it again");
  settings.announce_project_settings(list_of(node_options(), kWorkDir));
  std::optional<NewFolder> folder;
  campaign.set = settings.is_given(kResume)
                     ? Path(settings.text(kResume))
                     : folder.emplace(destination_from(settings), plan.name).path();
  Site site = site_from(settings, roster);
  add_to_roster(campaign, site, roster);
  std::optional<int> interruption;
  {
    Connections connections(std::move(site.nodes), campaign.set, settings.text(kPackage),
                            [&](const std::string& node, const std::string& line) {
                              if (line != "monitoring")
                                campaign.progress(strf("{}: {}", node, line));
                            });
    write_roster(campaign.set, roster);
    if (folder) folder->keep();
    run_campaign(campaign, connections);
    interruption = connections.interruption;
    for (const Connection& connection : connections.all) {
      if (!connection.node.error.empty())
        roster.problems.emplace_back(connection.node.name, connection.node.error);
    }
    write_roster(campaign.set, roster);
  }
  site.allocation.close();
  charge_carbon(campaign.set, settings, plan);
  const int status = print_findings(campaign.set, settings, !campaign.is_once);
  return interruption ? 128 + *interruption : status;
}

}  // namespace

Subcommand cluster_subcommand() {
  return {.name = "cluster",
          .purpose = "Benchmark every node, or measure a job on them, and name the bad ones",
          .example = "wattmark cluster --slurm --partition gpu --out acceptance",
          .operands = {Operands::any, "[NAME... | -- COMMAND]",
                       "Default: the standard suite, with network"},
          .options = list_of(kSlurm, kInventory, kNodes, kPartition, kSlurmArg, kResume, kOnce,
                             kRounds, kWorkDir, kPackage, option::kThreshold, option::kOut,
                             node_options(), option::kJson),
          .run = cluster};
}

Subcommand node_subcommand() {
  return {.name = "node",
          .example = "wattmark node ~/.cache/wattmark/nodes",
          .operands = {Operands::one, "DIR", "cluster starts this on each node"},
          .run = [](const Settings& settings) { return serve_as_agent(settings.operands[0]); },
          .reads_settings = false};
}

}  // namespace wattmark
