// What Slurm tells a job's processes, and its prolog and epilog.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wattmark {

/// Empty if it is unset.
std::string slurm_text(const char* name);
/// Nothing unless it is over 0.
std::optional<int> slurm_count(const char* name);

/// From Slurm's form for a count on each node: "2(x3),1" gives 2, 2, 2 and 1. Empty if it is not
/// that.
std::vector<int> counts_by_node(std::string_view text);

/// As Slurm names this node, or else its short host name.
std::string slurm_node_name();

/// Fills in %j, %A, %a, %N and %t as sbatch does for its output file. Outside a job, it changes
/// nothing.
std::string with_slurm_names(std::string_view pattern);

}  // namespace wattmark
