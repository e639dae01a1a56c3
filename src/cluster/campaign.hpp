// What a `cluster` run does, in order, and what it leaves out when it is resumed.
#pragma once

#include "bench/manifest.hpp"
#include "cluster/connections.hpp"

namespace wattmark {

/// What one node is to do, with every value already worked out by the coordinator.
struct NodePlan {
  std::string subcommand;      ///< "run" or "bench".
  Named<std::string> options;  ///< A flag's value is empty. Later values override earlier ones.
  std::vector<std::string> operands;
};

struct Campaign {
  struct Benchmark {
    Manifest manifest;
    Named<std::string> parameters;  ///< Those that --set changes.
    std::string name;               ///< Of its run.
  };

  Path set;
  std::vector<Benchmark> benchmarks;
  std::vector<std::string> command;
  std::string name;  ///< The command's.
  /// The command runs once, on this machine, and starts its own work on the nodes, as srun does.
  bool is_once = false;
  Named<std::string> options;  ///< For every node's plan.
  size_t most_rounds = 0;
  int output = -1;  ///< For a command that runs here.
  std::function<void(const std::string&)> progress;
};

/// Skips whatever already has a good result in the set.
void run_campaign(const Campaign& campaign, Connections& connections);

}  // namespace wattmark
