// Starting children and collecting them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/lists.hpp"
#include "model/units.hpp"

namespace wattmark {

struct Command {
  std::vector<std::string> arguments;
  Named<std::string> environment;  ///< Added to ours.
  int input = -1;                  ///< -1 leaves ours in place.
  int output = -1;
  int errors = -1;
  std::string folder;         ///< To run in; empty for ours.
  bool ends_with_us = false;  ///< If so, it is sent `parent_death_signal` when this process dies.
  int parent_death_signal = 9;
  bool has_own_session = false;  ///< If so, Ctrl-C and signals to our group do not reach it.
};

struct Spawned {
  int pid = -1;
  int failure = 0;  ///< The errno that kept the program from running; no child is then left.
};

/// Runs a program found on PATH, with no shell, in our process group.
Spawned spawn(const Command& command);

struct Exit {
  int pid = 0;
  std::optional<int> code;  ///< Either this or `signal` is set.
  std::optional<int> signal;
  Seconds cpu_time;  ///< Its own and that of the children that it waited for.
  Bytes max_rss;
};

/// Collects a child that has ended, or any such child for -1. Never blocks.
std::optional<Exit> reap(int pid);

/// Waits for a child to end, but no longer than `timeout`.
std::optional<Exit> reap_within(int pid, Seconds timeout);

/// Orphaned descendants become our children, so that they can still be found and counted.
void adopt_orphans(bool adopts = true);

Seconds own_cpu_time();

}  // namespace wattmark
