// A subcommand as data, so that only command_line.cpp needs the argument parser.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace wattmark {

namespace exit_status {
inline constexpr int kCheckFailed = 1;
inline constexpr int kBadInput = 2;
inline constexpr int kInconclusive = 3;
inline constexpr int kNotComparable = 4;
}  // namespace exit_status

struct Option {
  std::string_view name;         ///< Without the dashes.
  std::string_view placeholder;  ///< Empty for a flag.
  std::string_view help;
  bool repeats = false;
};

struct Arguments {
  std::map<std::string, std::vector<std::string>, std::less<>> options;
  std::vector<std::string> operands;
  std::vector<std::string> words;  ///< The whole command line.

  bool has(std::string_view option) const { return options.contains(option); }
  /// Empty if it was not given.
  std::string value(std::string_view option) const {
    const auto found = options.find(option);
    return found != options.end() ? found->second.back() : "";
  }
};

struct Subcommand {
  enum class Operands { none, one, at_most_one, at_least_one, any, command };

  std::string_view name;     ///< One word, or a group's and its own.
  std::string_view purpose;  ///< Empty if it is not for people, and so not listed.
  std::string_view example;
  Operands operands = Operands::one;
  std::string_view operand_name;
  std::string_view operand_help;
  std::vector<Option> options;
  /// Returns the exit status.
  int (*run)(const Arguments&) = nullptr;
  int failure_status = exit_status::kBadInput;

  std::string operands_usage() const;
};

Subcommand run_subcommand();
Subcommand bench_subcommand();
Subcommand mark_subcommand();
Subcommand show_subcommand();
Subcommand list_subcommand();
Subcommand watch_subcommand();
Subcommand import_subcommand();
Subcommand compare_subcommand();
Subcommand gate_subcommand();
Subcommand report_subcommand();
Subcommand export_subcommand();
Subcommand cluster_subcommand();
Subcommand node_subcommand();
Subcommand outliers_subcommand();
Subcommand doctor_subcommand();
std::vector<Subcommand> baseline_subcommands();
Subcommand carbon_regions_subcommand();
Subcommand carbon_fill_subcommand();
Subcommand carbon_plan_subcommand();
/// Writes the manual pages and completions of all the others.
Subcommand reference_subcommand();
std::vector<Subcommand> all_subcommands();
/// What the program does when it is called by that name.
Subcommand iris_command();

}  // namespace wattmark
