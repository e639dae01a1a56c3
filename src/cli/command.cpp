#include "cli/command.hpp"

namespace wattmark {

std::vector<Subcommand> all_subcommands() {
  std::vector<Subcommand> all;
  for (const auto make :
       {run_subcommand, bench_subcommand, mark_subcommand, show_subcommand, list_subcommand,
        watch_subcommand, import_subcommand, compare_subcommand, gate_subcommand, report_subcommand,
        export_subcommand, doctor_subcommand, cluster_subcommand, outliers_subcommand,
        carbon_regions_subcommand, carbon_fill_subcommand, carbon_plan_subcommand, node_subcommand,
        reference_subcommand})
    all.push_back(make());
  for (Subcommand& each : baseline_subcommands()) all.push_back(std::move(each));
  return all;
}

std::string Subcommand::operands_usage() const {
  std::string word(operand_name);
  if (word.empty() || word.find(' ') != std::string::npos || operands == Operands::one) return word;
  return operands == Operands::command       ? "-- COMMAND [ARG...]"
         : operands == Operands::at_most_one ? '[' + word + ']'
         : operands == Operands::any         ? '[' + word + "...]"
                                             : word + "...";
}

}  // namespace wattmark
