// What a `cluster` run does, in order, and what it leaves out when it is resumed.
#pragma once

#include "bench/manifest.hpp"
#include "cluster/crew.hpp"

namespace wattmark {

struct Campaign {
  struct Benchmark {
    Manifest manifest;
    std::vector<std::string> settings;  ///< Its own `--set` words.
    std::string name;                   ///< Of its run.
  };

  Path set;
  std::vector<Benchmark> benchmarks;
  std::vector<std::string> command;
  std::string name;  ///< The command's.
  /// The command runs once, here, and reaches the nodes by itself. They are only measured.
  bool is_once = false;
  std::vector<std::string> options;  ///< For each node's `bench` or `run`.
  size_t most_rounds = 0;
  int output = -1;  ///< For a command that runs here.
  std::function<void(const std::string&)> progress;
};

/// Whatever the set already has a good result for is not run again.
void carry_out(const Campaign& campaign, Crew& crew);

}  // namespace wattmark
