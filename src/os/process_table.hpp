// Other processes, as /proc shows them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/units.hpp"

namespace wattmark {

struct ProcessFacts {
  int pid = 0;
  std::string name;
  bool ended = false;  ///< A zombie.
  int parent = 0;
  Seconds cpu_time;  ///< Its own and that of the children that it waited for.
  double start_ticks = 0;
  Bytes resident;
  bool ignores_children = false;  ///< If so, their CPU time is added to nobody's when they end.
  bool is_blocked = false;        ///< In an uninterruptible sleep, which is usually for I/O.
};

std::optional<ProcessFacts> process_facts(int pid);

/// False for a zombie too.
bool is_living(int pid);

/// Leaves out the processes in `except` and their descendants.
std::vector<int> descendants_of(int root, const std::vector<int>& except = {});

/// The same, as at one moment, so that one that is being collected counts exactly once.
std::vector<ProcessFacts> processes_below(int root, const std::vector<int>& except = {});

/// Their resident memory, with each shared page divided among its users (PSS). Nothing if one of
/// them is another user's.
std::optional<Bytes> proportional_memory(const std::vector<ProcessFacts>& processes);

/// To and from storage, by the process and the children that it waited for.
struct DiskTraffic {
  Bytes read;
  Bytes written;
};
/// Nothing if it is another user's.
std::optional<DiskTraffic> disk_traffic_of(int pid);

/// For how long each of its threads has been ready to run and had no CPU, by the thread's id.
std::vector<std::pair<int, Seconds>> cpu_waits_of(int pid);

/// The strings of a file such as "cmdline" or "environ". Nothing, with errno set, if it is closed
/// to us.
std::optional<std::vector<std::string>> strings_of_process(int pid, const char* file);

/// Nothing if there is no such process.
std::optional<Seconds> cpu_time_of_tree(int root);

bool descends_from(int pid, int ancestor);

/// Identifies our PID namespace.
std::string pid_namespace();

/// False in a container, where the PIDs that a driver reports may be the host's.
bool shares_host_pids();

Seconds from_clock_ticks(double ticks);

}  // namespace wattmark
