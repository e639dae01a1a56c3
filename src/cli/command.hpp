// A subcommand as data, so that only command_line.cpp needs the argument parser.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/settings.hpp"

namespace wattmark {

namespace exit_status {
inline constexpr int kCheckFailed = 1;
inline constexpr int kBadInput = 2;
inline constexpr int kInconclusive = 3;
inline constexpr int kNotComparable = 4;
}  // namespace exit_status

struct Operands {
  enum Count { none, one, at_most_one, at_least_one, any, command };

  Count count = none;
  std::string_view name;
  std::string_view help;

  std::string usage() const;
};

struct Subcommand {
  std::string_view name;     ///< One word, or two as in "carbon plan".
  std::string_view purpose;  ///< Empty for an internal command, which is not listed.
  std::string_view example;
  Operands operands;
  OptionList options;
  /// Returns the exit status.
  int (*run)(const Settings&) = nullptr;
  int failure_status = exit_status::kBadInput;
  bool reads_settings = true;  ///< From files and variables, before it runs.
  /// A flag that gives every error another status, even an error in the command line.
  std::optional<std::pair<AnyOption, int>> failure_status_with;
  /// What --help adds at its end.
  std::string (*help_on_operands)(const std::vector<std::string>&) = nullptr;

  OptionList all_options() const { return list_of(options, option::kForEveryCommand); }
};

Subcommand run_subcommand();
Subcommand attach_subcommand();
Subcommand bench_subcommand();
Subcommand mark_subcommand();
Subcommand forecast_subcommand();
Subcommand show_subcommand();
Subcommand list_subcommand();
Subcommand sweep_subcommand();
Subcommand history_subcommand();
Subcommand statement_subcommand();
Subcommand watch_subcommand();
Subcommand import_subcommand();
Subcommand compare_subcommand();
Subcommand gate_subcommand();
Subcommand report_subcommand();
Subcommand export_subcommand();
Subcommand cluster_subcommand();
Subcommand node_subcommand();
Subcommand perftest_subcommand();
Subcommand outliers_subcommand();
Subcommand accept_subcommand();
Subcommand doctor_subcommand();
std::vector<Subcommand> baseline_subcommands();
std::vector<Subcommand> slurm_subcommands();
Subcommand carbon_regions_subcommand();
Subcommand carbon_fill_subcommand();
Subcommand carbon_plan_subcommand();
/// Writes the manual pages and completions of all the others.
Subcommand reference_subcommand();

/// The commands for one kind of job, as --help lists them.
struct SubcommandGroup {
  std::string_view heading;
  std::vector<Subcommand> subcommands;
};
std::vector<SubcommandGroup> subcommand_groups();
/// Those, and the internal ones.
std::vector<Subcommand> all_subcommands();
/// The options that files and variables may give.
OptionList all_settings();
/// The whole program, when it is called as iris-gpubench.
Subcommand iris_command();

}  // namespace wattmark
