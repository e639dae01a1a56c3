#include "cluster/campaign.hpp"

#include <unistd.h>

#include "cluster/rounds.hpp"
#include "launch/workload.hpp"
#include "measure/results.hpp"
#include "model/error.hpp"
#include "store/journal_writer.hpp"

namespace wattmark {
namespace {

using Words = std::vector<std::string>;

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

/// A result that is not good is kept, but no longer counts as a run.
bool is_wanted(const Path& folder) {
  const RunFolder run{folder};
  try {
    if (!is_present(folder) || load_run(run).status == Status::ok) return !is_present(folder);
  } catch (const Error&) {
    // One that cannot be read is no better.
  }
  Path aside = folder.string() + ".earlier";
  while (is_present(aside)) aside += "+";
  rename(run.header().c_str(), (folder / "earlier-run.json").c_str());
  return rename(folder.c_str(), aside.c_str()) == 0;
}

/// A node that could not even make a run has said why.
void note_refusals(Crew& crew) {
  for (Member& member : crew.members) {
    if (member.is_usable() && (member.status == 2 || member.status == 125) &&
        !member.last_words.empty())
      member.node.trouble = member.last_words;
  }
}

void run_benchmarks(const Campaign& campaign, Crew& crew) {
  for (Member& member : crew.members) {
    Words task;
    for (const auto& [manifest, settings, name] : campaign.benchmarks) {
      if (manifest.name == "network" || !member.is_usable()) continue;
      if (!is_wanted(campaign.set / member.node.name / name)) continue;
      const bool is_built_in = manifest.folder.empty();
      const std::string word =
          is_built_in ? manifest.name : (manifest.folder / Path(manifest.file).filename()).string();
      if (!is_built_in) crew.send(member, {"manifest", word, read_file(word, size_t{1} << 20)});
      task.push_back(word);
      append(task, settings);
    }
    if (task.empty()) continue;
    task.insert(task.begin(), {"run", ".", "bench"});
    append(task, campaign.options);
    crew.assign(member, task);
  }
  crew.wait_for_all();
  note_refusals(crew);
}

/// Returns those that listen.
std::vector<Member*> start_servers(const Words& settings, Crew& crew) {
  std::string port = "5201";
  for (const std::string& setting : settings) {
    if (setting.starts_with("--set=network.port=")) port = setting.substr(setting.rfind('=') + 1);
  }
  for (Member& member : crew.members) crew.assign(member, {"serve", port, member.node.address});
  crew.wait_for_all();
  std::vector<Member*> listening;
  for (Member& member : crew.members) {
    if (member.is_usable() && member.status != 0) member.node.trouble = member.last_words;
    if (member.is_usable()) listening.push_back(&member);
  }
  return listening;
}

void run_network(const Campaign& campaign, const Words& settings, Crew& crew) {
  const std::vector<Member*> members = start_servers(settings, crew);
  const std::vector<Round> rounds = rounds_of_pairs(members.size(), campaign.most_rounds);
  for (size_t turn = 0; turn < rounds.size() * 2 && !crew.interruption; ++turn) {
    if (turn % 2 == 0)
      campaign.progress(strf("network: round {} of {}", turn / 2 + 1, rounds.size()));
    for (const auto& [first, second] : rounds[turn / 2]) {
      Member& from = *members[turn % 2 == 0 ? first : second];
      const Member& to = *members[turn % 2 == 0 ? second : first];
      const std::string folder = "network-to-" + to.node.name;
      if (!from.is_usable() || !to.is_usable() ||
          !is_wanted(campaign.set / from.node.name / folder / "network"))
        continue;
      // A node has many links, so each gets one trial.
      Words task{"run",     folder,       "bench",
                 "network", "--repeat=1", "--set=server=" + to.node.address};
      append(task, settings);
      append(task, campaign.options);
      append(task, {"--gpus=none", "--quiet"});
      crew.send(from, {"set", "WATTMARK_PEER", to.node.name});
      crew.assign(from, task);
    }
    crew.wait_for_all();
    note_refusals(crew);
  }
}

void start_command(const Campaign& campaign, Crew& crew) {
  Words task{"run", folder_name_for(campaign.name), "run"};
  if (campaign.is_once) task.emplace_back("--whole-node");
  append(task, campaign.options);
  append(task, {"--name=" + campaign.name, "--"});
  append(task, campaign.is_once
                   ? Words{"sh", "-c", "echo monitoring >&2; read -r status; exit ${status:-1}"}
                   : campaign.command);
  std::vector<Member*> chosen;
  for (Member& member : crew.members) {
    if (member.is_usable() && is_wanted(campaign.set / member.node.name / task[1]))
      chosen.push_back(&member);
  }
  for (size_t rank = 0; rank < chosen.size(); ++rank) {
    crew.send(*chosen[rank], {"set", "WATTMARK_NODE_RANK", std::to_string(rank)});
    crew.send(*chosen[rank], {"set", "WATTMARK_NODE_COUNT", std::to_string(chosen.size())});
    crew.send(*chosen[rank], {"set", "WATTMARK_FIRST_NODE", chosen[0]->node.address});
    crew.assign(*chosen[rank], task);
  }
  campaign.progress(
      strf("{} {}", campaign.is_once ? "Measuring" : "Running on", counted(chosen.size(), "node")));
}

void run_here(const Campaign& campaign, Crew& crew) {
  const auto is_in_place = [](const Member& each) {
    return !each.is_busy || each.latest == "monitoring";
  };
  crew.wait_until(
      [&] { return std::all_of(crew.members.begin(), crew.members.end(), is_in_place); });
  if (crew.interruption) return;
  Ends output = make_pipe();
  AppendFile log(campaign.set / "stdout.log");
  const std::unique_ptr<Workload> job =
      make_host_workload({.arguments = campaign.command, .output = output.theirs.get()});
  job->start();
  output.theirs.close();
  if (!job->failure().empty()) campaign.progress(job->failure());
  crew.on_exit = [&](const Exit& exit) { job->collect(exit); };
  crew.watched = output.ours.get();
  crew.wait_until([&] {
    std::string block(size_t{1} << 16, '\0');
    const bool has_more = crew.watched >= 0 && wait_until_readable(crew.watched, Seconds(0));
    block.resize(has_more ? std::max<ssize_t>(read(crew.watched, block.data(), block.size()), 0)
                          : 0);
    if (has_more && block.empty()) crew.watched = -1;
    log.append(block);
    write_all(campaign.output, block);
    return job->has_ended() && block.empty();
  });
  crew.on_exit = nullptr;
  crew.watched = -1;
  if (crew.interruption) return job->signal(SIGTERM);
  const int status = job->ending().exit_code.value_or(1);
  for (Member& member : crew.members) crew.send(member, {"release", std::to_string(status)});
}

/// Otherwise a lost node's run would read as still going, for some minutes.
void close_unfinished(const Path& folder) {
  for (const RunFolder& run : find_runs(folder)) {
    try {
      const std::optional<Summary> summary =
          is_present(run.summary()) ? std::nullopt : std::optional(load_run(run));
      if (!summary || summary->status != Status::running) continue;
      EventWriter events(run.events());
      events.add({summary->elapsed, Notice{"unfinished",
                                           "The node was lost before the end of the run. The "
                                           "figures cover only the time until then."}});
      events.add({summary->elapsed, RunEnded{Status::interrupted}});
      events.flush();
    } catch (const Error&) {
      // Reading the set will say so.
    }
  }
}

}  // namespace

void carry_out(const Campaign& campaign, Crew& crew) {
  crew.connect();
  if (!campaign.command.empty() && !crew.interruption) {
    start_command(campaign, crew);
    if (campaign.is_once) run_here(campaign, crew);
    crew.wait_for_all();
    note_refusals(crew);
  }
  if (!crew.interruption) run_benchmarks(campaign, crew);
  for (const auto& [manifest, settings, name] : campaign.benchmarks) {
    if (manifest.name == "network" && !crew.interruption) run_network(campaign, settings, crew);
  }
  crew.dismiss();
  close_unfinished(campaign.set);
}

}  // namespace wattmark
