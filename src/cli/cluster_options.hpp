// The options of `cluster`, and how a set remembers them for --resume.
#pragma once

#include "cli/settings.hpp"
#include "model/fleet.hpp"

namespace wattmark {
namespace option {

inline constexpr Flag kSlurm{"slurm", "In this allocation, or else in a new one"};
inline constexpr Option kInventory{"inventory", "FILE", "Ansible's; it reaches the nodes"};
inline constexpr Option kNodes{"nodes", "LIST", "Slurm's list or a count; Ansible's pattern"};
inline constexpr Option kPartition{"partition", "NAME", "For a new allocation"};
inline constexpr Option kSlurmArg{"slurm-arg", "ARG",
                                  "One more argument for salloc, such as --account=lab", parse_text,
                                  kRepeats};
inline constexpr Option kAgain{"again", "NODES", "With --resume: test these and their links afresh",
                               parse_text, kRepeats};
inline constexpr Flag kOnce{"once", "Run the command once, here, and measure every node meanwhile"};
inline constexpr Option kRounds{"rounds", "N", "The most rounds of network pairs; default 15",
                                parse_count_in<1>};
inline constexpr Option kInterface{
    "interface", "NAME", "The nodes' network interface to test, such as ib0", parse_interface};
inline constexpr Option kWorkDir{"work-dir", "DIR", "On each node; default ~/.cache/wattmark/nodes",
                                 parse_text, kSetting | kAnnounced};
inline constexpr Option kPackage{"package", "FILE",
                                 "A tarball to copy to nodes, instead of this program"};

}  // namespace option

/// The options of `run` and `bench` that `cluster` takes on behalf of its nodes.
OptionList node_options();

/// For a new set. With --resume it is the set's own, and `settings` gets back what the set was
/// begun with, so that the new results can be compared with the old.
Roster open_roster(Settings& settings);

}  // namespace wattmark
