// The nodes of a cluster, and how to run a command on each.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "os/descriptor.hpp"

namespace wattmark {

struct Node {
  std::string name;
  std::string address;      ///< For other nodes to reach it by.
  std::string work_folder;  ///< Empty for the default.
  std::string error;        ///< Why it cannot be used.
  /// Wraps a command in ssh or srun, so that it runs on the node.
  std::function<std::vector<std::string>(const std::vector<std::string>&)> remote_command;
};

struct Site {
  std::vector<Node> nodes;
  Descriptor allocation;  ///< An allocation that we made lasts as long as this is open.
};

/// Throws unless it is safe as a folder's name, and in any command or template.
void check_node_name(const std::string& name);

/// Ansible reads the inventory and its own settings, and ssh connects as Ansible would. `pattern`
/// is Ansible's, or empty for all.
Site site_of_inventory(const std::string& inventory, const std::string& pattern);

struct SlurmRequest {
  std::string nodes;  ///< A count or a list; empty for the whole partition.
  std::string partition;
  std::vector<std::string> arguments;
};

/// The allocation that we are in, or else a new one, whose variables become ours.
Site site_of_slurm(const SlurmRequest& request);

}  // namespace wattmark
