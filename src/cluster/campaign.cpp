#include "cluster/campaign.hpp"

#include <unistd.h>

#include "cluster/rounds.hpp"
#include "launch/workload.hpp"
#include "model/error.hpp"
#include "results/results.hpp"
#include "store/journal_writer.hpp"

namespace wattmark {
namespace {

/// The task that has an agent carry out `plan`. Its results come to `folder`, under the node's own.
Message task_for(const std::string& folder, const NodePlan& plan) {
  Message task{"run", folder, plan.subcommand};
  for (const auto& [name, value] : plan.options)
    task.push_back(strf("--{}{}{}", name, value.empty() ? "" : "=", value));
  task.emplace_back("--");
  append(task, plan.operands);
  return task;
}

void add_parameters(const Campaign::Benchmark& benchmark, NodePlan& plan) {
  for (const auto& [name, value] : benchmark.parameters)
    plan.options.emplace_back("set", strf("{}.{}={}", benchmark.manifest.name, name, value));
}

/// Returns false if the folder already holds a good result. A bad one is moved aside, where it no
/// longer counts as a run.
bool prepare_folder(const Path& folder) {
  const RunFolder run{folder};
  try {
    if (!is_present(folder) || load_run(run).status == Status::ok) return !is_present(folder);
  } catch (const Error&) {
    // An unreadable result counts as a bad one.
  }
  Path aside = folder.string() + ".earlier";
  while (is_present(aside)) aside += "+";
  rename(run.header().c_str(), (folder / "earlier-run.json").c_str());
  return rename(folder.c_str(), aside.c_str()) == 0;
}

/// Statuses 2 and 125 mean that wattmark could not start a run, so its error becomes the node's.
void record_start_errors(Connections& connections) {
  for (Connection& connection : connections.all) {
    if (connection.is_usable() && (connection.status == 2 || connection.status == 125) &&
        !connection.last_error.empty())
      connection.node.error = connection.last_error;
  }
}

/// Returns the operand by which the node then knows it.
std::string send_manifest(const Manifest& manifest, Connection& connection,
                          Connections& connections) {
  if (manifest.folder.empty()) return manifest.name;
  const Path file = manifest.folder / Path(manifest.file).filename();
  connections.send(connection, {"manifest", file, read_file(file, size_t{1} << 20)});
  return file;
}

void run_benchmarks(const Campaign& campaign, Connections& connections) {
  for (Connection& connection : connections.all) {
    NodePlan plan{"bench", campaign.options};
    for (const Campaign::Benchmark& benchmark : campaign.benchmarks) {
      const Manifest& manifest = benchmark.manifest;
      if (manifest.traits.topology == Topology::pairs || !connection.is_usable()) continue;
      if (!prepare_folder(campaign.set / connection.node.name / benchmark.name)) continue;
      plan.operands.push_back(send_manifest(manifest, connection, connections));
      add_parameters(benchmark, plan);
    }
    if (!plan.operands.empty()) connections.assign(connection, task_for(".", plan));
  }
  connections.wait_for_all();
  record_start_errors(connections);
}

/// Returns the nodes whose server is listening.
std::vector<Connection*> start_servers(const Campaign::Benchmark& benchmark,
                                       Connections& connections) {
  const Parameter* declared = benchmark.manifest.parameter("port");
  std::string port = declared != nullptr ? declared->default_value.value_or("5201") : "5201";
  if (const std::string* given = find(benchmark.parameters, "port")) port = *given;
  for (Connection& connection : connections.all)
    connections.assign(connection, {"serve", port, connection.node.address});
  connections.wait_for_all();
  std::vector<Connection*> listening;
  for (Connection& connection : connections.all) {
    if (connection.is_usable() && connection.status != 0)
      connection.node.error = connection.last_error;
    if (connection.is_usable()) listening.push_back(&connection);
  }
  return listening;
}

void run_in_pairs(const Campaign& campaign, const Campaign::Benchmark& benchmark,
                  Connections& connections) {
  const std::vector<Connection*> servers = start_servers(benchmark, connections);
  const std::vector<Round> rounds = rounds_of_pairs(servers.size(), campaign.most_rounds);
  for (size_t turn = 0; turn < rounds.size() * 2 && !connections.interruption; ++turn) {
    if (turn % 2 == 0)
      campaign.progress(strf("{}: round {} of {}", benchmark.name, turn / 2 + 1, rounds.size()));
    for (const auto& [first, second] : rounds[turn / 2]) {
      Connection& from = *servers[turn % 2 == 0 ? first : second];
      const Connection& to = *servers[turn % 2 == 0 ? second : first];
      const std::string folder = benchmark.name + "-to-" + to.node.name;
      if (!from.is_usable() || !to.is_usable() ||
          !prepare_folder(campaign.set / from.node.name / folder / benchmark.name))
        continue;
      // A node has many links, so each gets one trial.
      NodePlan plan{"bench",
                    {{"repeat", "1"}, {"set", "server=" + to.node.address}},
                    {send_manifest(benchmark.manifest, from, connections)}};
      add_parameters(benchmark, plan);
      append(plan.options, campaign.options);
      append(plan.options, {{"gpus", "none"}, {"quiet", ""}});
      connections.send(from, {"set", "WATTMARK_PEER", to.node.name});
      connections.assign(from, task_for(folder, plan));
    }
    connections.wait_for_all();
    record_start_errors(connections);
  }
}

void start_command(const Campaign& campaign, Connections& connections) {
  NodePlan plan{"run", campaign.options, campaign.command};
  plan.options.emplace_back("name", campaign.name);
  if (campaign.is_once) {
    // The agent looks for --whole-node in first place.
    plan.options.insert(plan.options.begin(),
                        {{"whole-node", ""}, {"repeat", "1"}, {"warmup", "0"}});
    plan.operands = {"sh", "-c", "echo monitoring >&2; read -r status; exit ${status:-1}"};
  }
  const std::string folder = folder_name_for(campaign.name);
  std::vector<Connection*> chosen;
  for (Connection& connection : connections.all) {
    if (connection.is_usable() && prepare_folder(campaign.set / connection.node.name / folder))
      chosen.push_back(&connection);
  }
  for (size_t rank = 0; rank < chosen.size(); ++rank) {
    connections.send(*chosen[rank], {"set", "WATTMARK_NODE_RANK", std::to_string(rank)});
    connections.send(*chosen[rank], {"set", "WATTMARK_NODE_COUNT", std::to_string(chosen.size())});
    connections.send(*chosen[rank], {"set", "WATTMARK_FIRST_NODE", chosen[0]->node.address});
    connections.assign(*chosen[rank], task_for(folder, plan));
  }
  campaign.progress(
      strf("{} {}", campaign.is_once ? "Measuring" : "Running on", counted(chosen.size(), "node")));
}

void run_here(const Campaign& campaign, Connections& connections) {
  const auto is_monitoring = [](const Connection& each) {
    return !each.is_busy || each.last_progress == "monitoring";
  };
  connections.wait_until([&] { return std::ranges::all_of(connections.all, is_monitoring); });
  if (connections.interruption) return;
  Ends output = make_pipe();
  AppendFile log(campaign.set / "stdout.log");
  const std::unique_ptr<Workload> job =
      make_host_workload({.arguments = campaign.command, .output = output.theirs.get()});
  job->start();
  output.theirs.close();
  if (!job->failure().empty()) campaign.progress(job->failure());
  connections.on_exit = [&](const Exit& exit) { job->collect(exit); };
  connections.watched = output.ours.get();
  connections.wait_until([&] {
    std::string block(size_t{1} << 16, '\0');
    const bool has_more =
        connections.watched >= 0 && wait_until_readable(connections.watched, Seconds(0));
    block.resize(
        has_more ? std::max<ssize_t>(read(connections.watched, block.data(), block.size()), 0) : 0);
    if (has_more && block.empty()) connections.watched = -1;
    log.append(block);
    write_all(campaign.output, block);
    return job->has_ended() && block.empty();
  });
  connections.on_exit = nullptr;
  connections.watched = -1;
  if (connections.interruption) return job->signal(SIGTERM);
  const int status = job->ending().exit_code.value_or(1);
  for (Connection& connection : connections.all)
    connections.send(connection, {"release", std::to_string(status)});
}

/// Marks lost nodes' runs as interrupted. Otherwise they would seem to go on for some minutes.
void close_unfinished(const Path& folder) {
  for (const RunFolder& run : find_runs(folder)) {
    try {
      const std::optional<Summary> summary =
          is_present(run.summary()) ? std::nullopt : std::optional(load_run(run));
      if (!summary || summary->status != Status::running) continue;
      EventWriter events{JournalFile(run.events())};
      events.add({summary->elapsed, Diagnostic{code::kUnfinished,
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

void run_campaign(const Campaign& campaign, Connections& connections) {
  connections.connect();
  if (!campaign.command.empty() && !connections.interruption) {
    start_command(campaign, connections);
    if (campaign.is_once) run_here(campaign, connections);
    connections.wait_for_all();
    record_start_errors(connections);
  }
  if (!connections.interruption) run_benchmarks(campaign, connections);
  for (const Campaign::Benchmark& each : campaign.benchmarks) {
    if (each.manifest.traits.topology == Topology::pairs && !connections.interruption)
      run_in_pairs(campaign, each, connections);
  }
  connections.close();
  close_unfinished(campaign.set);
}

}  // namespace wattmark
