#include <unistd.h>

#include "bench/suite.hpp"
#include "cli/bench.hpp"
#include "cli/carbon_settings.hpp"
#include "cli/options.hpp"
#include "cli/outliers.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "cluster/agent.hpp"
#include "cluster/campaign.hpp"
#include "decide/fleet.hpp"
#include "measure/carbon_fill.hpp"
#include "measure/results.hpp"
#include "present/summary_text.hpp"
#include "store/fleet_json.hpp"

namespace wattmark {
namespace {

using Words = std::vector<std::string>;

/// Those that each node is given as they are.
constexpr std::array kPassedOn{"quick",         "set",        "repeat", "warmup", "timeout",
                               "gpus",          "interval",   "metric", "work",   "name",
                               "carbon",        "timezone",   "pue",    "price",  "embodied-gpu",
                               "embodied-host", "lifetime",   "share",  "image",  "engine",
                               "image-results", "driver-wait"};

Roster roster_for(const Arguments& arguments) {
  Roster roster{.words = arguments.operands,
                .is_command = std::count(arguments.words.begin(), arguments.words.end(), "--") > 0};
  if (roster.is_command && roster.words.empty()) throw Error("there is no command after --");
  for (const char* key : kPassedOn) {
    for (const std::string& value :
         arguments.has(key) ? arguments.options.find(key)->second : Words())
      roster.options.push_back(strf("{}={}", key, value));
  }
  roster.is_subset = arguments.has("nodes");
  if (arguments.has("once")) roster.options.emplace_back("once=true");
  return roster;
}

/// Makes the arguments those that the set was begun with, so that old and new results are alike.
Roster resume(Arguments& arguments) {
  if (!is_folder(arguments.value("resume")))
    throw Error("--resume: there is no folder {}", arguments.value("resume"));
  std::optional<Roster> earlier = read_roster(arguments.value("resume"));
  if (!earlier) throw Error("--resume: {} was not made by cluster", arguments.value("resume"));
  if (arguments.has("out")) throw Error("--resume goes on in the same folder, and takes no --out");
  const Roster now = roster_for(arguments);
  if ((!now.words.empty() && now.words != earlier->words) ||
      (!now.options.empty() && now.options != earlier->options))
    throw Error(
        "--resume: that set was begun with other benchmarks or options. Leave them out to go on "
        "with those");
  arguments.operands = earlier->words;
  for (const std::string& option : now.options.empty() ? earlier->options : Words())
    arguments.options[option.substr(0, option.find('='))].push_back(
        option.substr(option.find('=') + 1));
  return *earlier;
}

void choose_benchmarks(const Settings& settings, const Arguments& arguments, Campaign& campaign) {
  const std::vector<Manifest> manifests = chosen_manifests(settings, arguments);
  const Named<std::string> given =
      parse_settings(settings.all("set", [](const std::string& text) { return text; }), manifests);
  for (const Manifest& manifest : manifests) {
    Words own;
    std::string lacking;
    for (const Parameter& parameter : manifest.parameters) {
      const std::string* value = setting_for(given, manifest, parameter);
      const bool is_ours = manifest.name == "network" && parameter.name == "server";
      if (value != nullptr && is_ours)
        throw Error("--set server: cluster starts its own iperf3 servers");
      if (value == nullptr && !parameter.usual && !is_ours) lacking = parameter.name;
      if (value == nullptr) continue;
      // Whether a path exists is a matter for each node.
      if (parameter.type != "file" && parameter.type != "folder")
        checked_setting(manifest, parameter, *value);
      own.push_back(strf("--set={}.{}={}", manifest.name, parameter.name, *value));
    }
    if (!lacking.empty() && !arguments.operands.empty())
      throw Error("{} cannot run: it needs --set {}=VALUE", manifest.name, lacking);
    const Parameter* direct = manifest.parameter("direct");
    const std::string* mode = direct != nullptr ? setting_for(given, manifest, *direct) : nullptr;
    if (mode == nullptr && direct != nullptr && direct->usual) mode = &*direct->usual;
    if (lacking.empty())
      campaign.benchmarks.push_back({manifest, own, name_of_run(manifest, mode)});
  }
}

Campaign campaign_from(const Settings& settings, const Arguments& arguments, const Plan& plan,
                       bool is_command) {
  const bool is_quick = arguments.has("quick");
  Campaign campaign{.name = plan.name,
                    .most_rounds = static_cast<size_t>(
                        settings.get("rounds", count_from(1)).value_or(is_quick ? 5 : 15)),
                    .output = arguments.has("json") ? STDERR_FILENO : STDOUT_FILENO,
                    .progress = [is_quiet = settings.is_quiet()](const std::string& line) {
                      if (!is_quiet) say(printable(line) + '\n');
                    }};
  if (is_command) {
    campaign.command = arguments.operands;
    const std::string program = Path(campaign.command[0]).filename();
    campaign.is_once =
        arguments.has("once") || program == "srun" || program == "mpirun" || program == "mpiexec";
  } else {
    choose_benchmarks(settings, arguments, campaign);
  }
  const Words refused = campaign.is_once ? Words{"quick",  "set",    "metric",  "work",
                                                 "repeat", "warmup", "timeout", "image"}
                        : is_command     ? Words{"quick", "set"}
                                         : Words{"metric", "work", "once"};
  for (const std::string& key : refused) {
    if (arguments.has(key))
      throw Error("--{} is not for {}", key,
                  campaign.is_once ? "a job that runs once"
                  : is_command     ? "a command"
                                   : "benchmarks");
  }
  if (is_quick) campaign.options.emplace_back("--quick");
  Words keys(kPassedOn.begin(), kPassedOn.end());
  keys.emplace_back("engine-arg");
  const bool has_image = !settings.text("image").empty();
  for (const std::string& key : keys) {
    if (is_command && !has_image && !settings.is_option(key) &&
        (key.starts_with("engine") || key == "image-results"))
      continue;
    // Nodes may be offline, so a source that varies is asked from here, afterwards.
    if (key == "quick" || key == "set" || key == "name" ||
        (key == "carbon" && plan.carbon.varies) ||
        std::count(refused.begin(), refused.end(), key) > 0)
      continue;
    for (const std::string& word :
         settings.all(key, [&](const std::string& value) { return strf("--{}={}", key, value); }))
      campaign.options.push_back(word);
  }
  if (campaign.is_once)
    campaign.options.insert(campaign.options.end(), {"--repeat=1", "--warmup=0"});
  return campaign;
}

Site site_from(const Settings& settings, const Arguments& arguments, const Roster& roster) {
  if (arguments.has("slurm") == arguments.has("inventory"))
    throw Error("cluster needs either --slurm or --inventory FILE{}",
                arguments.has("slurm") ? ", and not both" : "");
  if (!arguments.has("slurm") && (arguments.has("partition") || arguments.has("slurm-arg")))
    throw Error("--partition and --slurm-arg go with --slurm");
  // A set that is resumed keeps to its own nodes, unless others are named.
  const bool keeps_nodes = arguments.has("resume") && !arguments.has("nodes");
  const std::string nodes =
      keeps_nodes && roster.is_subset ? join(roster.nodes, ",") : arguments.value("nodes");
  Site site =
      arguments.has("slurm")
          ? site_of_slurm({nodes, arguments.value("partition"),
                           settings.all("slurm-arg", [](const std::string& word) { return word; })})
          : site_of_inventory(arguments.value("inventory"), nodes);
  std::erase_if(site.nodes, [&](const Node& node) {
    return keeps_nodes && std::count(roster.nodes.begin(), roster.nodes.end(), node.name) == 0;
  });
  if (site.nodes.empty())
    throw Error(
        "--resume: none of these nodes is in that set. To add some, name them with --nodes");
  for (Node& node : site.nodes) node.work_folder = settings.text("work-dir", node.work_folder);
  return site;
}

void enrol(const Campaign& campaign, const Site& site, Roster& roster) {
  for (const Node& node : site.nodes) {
    if (std::count(roster.nodes.begin(), roster.nodes.end(), node.name) == 0)
      roster.nodes.push_back(node.name);
    std::erase_if(roster.troubles, [&](const auto& trouble) { return trouble.first == node.name; });
  }
  roster.benchmarks.clear();
  if (roster.is_command) roster.benchmarks.push_back(campaign.name);
  for (const Campaign::Benchmark& each : campaign.benchmarks) {
    if (each.name != "network" || roster.nodes.size() > 1) roster.benchmarks.push_back(each.name);
  }
}

void charge_carbon(const Path& set, const Settings& settings, const Plan& plan) {
  if (!plan.carbon.varies) return;
  CarbonFiller filler({.source = plan.carbon, .access = grid_access_from(settings)});
  std::string trouble;
  for (const RunFolder& run : find_runs(set)) {
    try {
      if (const Filled filled = filler.fill(run); !filled.reason.empty()) trouble = filled.reason;
    } catch (const Error& error) {
      trouble = error.what();
    }
  }
  if (!trouble.empty())
    say_note(strf(
        "Carbon is not yet all from {0}: {1}. Later, run: wattmark carbon fill {2} --carbon {0}",
        plan.carbon.source, trouble, set.string()));
}

/// Returns the exit status.
int conclude(const Path& set, const Settings& settings, const Arguments& arguments,
             bool can_resume) {
  const FleetFindings found = judge_fleet(set, settings);
  SetSummary totals = load_set(set, Detail::totals);
  mark_partial(found, totals.totals);
  const std::string words = total_in_words(totals);
  print(arguments.has("json")
            ? to_json(found, set, &totals.totals)
            : fleet_text(found) + (words.empty() ? ""
                                                 : '\n' + labelled(Style::of(STDOUT_FILENO),
                                                                   Tone::strong, "Total", words)));
  if (!settings.is_quiet()) say_saved(set);
  if (!settings.is_quiet() && can_resume && !found.missing.empty())
    say(printable(strf("To repeat only what is missing, add: --resume {}", set.string())) + '\n');
  if (!settings.is_quiet() && can_resume && (!found.faults.empty() || !found.outliers.empty()))
    say(printable(
            strf("To test a mended node again, move its folder out of {0}, and add: --resume {0}",
                 set.string())) +
        '\n');
  return found.verdict == FleetVerdict::findings ? exit_status::kCheckFailed : 0;
}

int cluster(const Arguments& given) {
  Arguments arguments = given;
  Roster roster = given.has("resume") ? resume(arguments) : roster_for(given);
  const Settings settings(arguments);
  const double threshold = threshold_from(settings);
  if (settings.is_option("threshold")) roster.threshold = threshold;
  if (given.has("package") && !is_present(given.value("package")))
    throw Error("--package: there is no file {}", given.value("package"));
  const Plan plan = plan_from(settings, roster.is_command ? arguments.operands : Words{"cluster"});
  Campaign campaign = campaign_from(settings, arguments, plan, roster.is_command);
  if (campaign.is_once && given.has("resume"))
    throw Error("a job that spans nodes cannot be resumed in part. Run it again");
  std::optional<NewFolder> folder;
  campaign.set = given.has("resume") ? Path(given.value("resume"))
                                     : folder.emplace(destination_from(settings), plan.name).path();
  Site site = site_from(settings, arguments, roster);
  enrol(campaign, site, roster);
  std::optional<int> interruption;
  {
    Crew crew(std::move(site.nodes), campaign.set, arguments.value("package"),
              [&](const std::string& node, const std::string& words) {
                if (words != "monitoring") campaign.progress(strf("{}: {}", node, words));
              });
    write_roster(campaign.set, roster);
    if (folder) folder->keep();
    carry_out(campaign, crew);
    interruption = crew.interruption;
    for (const Member& member : crew.members) {
      if (!member.node.trouble.empty())
        roster.troubles.emplace_back(member.node.name, member.node.trouble);
    }
    write_roster(campaign.set, roster);
  }
  site.allocation.close();
  charge_carbon(campaign.set, settings, plan);
  const int status = conclude(campaign.set, settings, arguments, !campaign.is_once);
  return interruption ? 128 + *interruption : status;
}

}  // namespace

Subcommand cluster_subcommand() {
  return {.name = "cluster",
          .purpose = "Benchmark every node, or measure a job on them, and name the bad ones",
          .example = "wattmark cluster --slurm --partition gpu --out acceptance",
          .operands = Subcommand::Operands::any,
          .operand_name = "[NAME... | -- COMMAND]",
          .operand_help = "Default: the standard suite, with network",
          .options = with_carbon_options(
              {{"slurm", "", "In this allocation, or else in a new one"},
               {"inventory", "FILE", "Ansible's; nodes are reached by ssh"},
               {"nodes", "LIST", "Slurm's list or a count; Ansible's pattern"},
               {"partition", "NAME", "For a new allocation"},
               {"slurm-arg", "ARG", "One more word for salloc, such as --gres=gpu:4", true},
               {"resume", "SET", "Repeat only what that set lacks"},
               {"once", "", "Run the command once, here, and measure every node meanwhile"},
               {"rounds", "N", "The most rounds of network pairs; default 15"},
               {"work-dir", "DIR", "On each node; default ~/.cache/wattmark/nodes"},
               {"package", "FILE", "A tarball to copy to nodes, instead of this program"},
               option::kThreshold,
               option::kQuick,
               option::kSet,
               option::kOut,
               option::kName,
               {"repeat", "N", "Trials on each node"},
               option::kWarmup,
               option::kTimeout,
               option::kMetric,
               option::kWork,
               option::kGpus,
               option::kInterval,
               option::kDriverWait,
               option::kImage,
               option::kEngine,
               option::kEngineArg,
               option::kImageResults,
               option::kJson}),
          .run = cluster};
}

Subcommand node_subcommand() {
  return {.name = "node",
          .example = "wattmark node ~/.cache/wattmark/nodes",
          .operand_name = "DIR",
          .operand_help = "cluster starts this on each node",
          .run = [](const Arguments& arguments) { return serve_as_agent(arguments.operands[0]); }};
}

}  // namespace wattmark
