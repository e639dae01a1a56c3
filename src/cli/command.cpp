#include "cli/command.hpp"

namespace wattmark {

std::vector<Subcommand> all_subcommands() {
  std::vector<Subcommand> all;
  for (const auto make : {run_subcommand,         attach_subcommand,      bench_subcommand,
                          mark_subcommand,        forecast_subcommand,    show_subcommand,
                          list_subcommand,        watch_subcommand,       import_subcommand,
                          compare_subcommand,     gate_subcommand,        sweep_subcommand,
                          history_subcommand,     statement_subcommand,   report_subcommand,
                          export_subcommand,      doctor_subcommand,      cluster_subcommand,
                          outliers_subcommand,    accept_subcommand,      carbon_regions_subcommand,
                          carbon_fill_subcommand, carbon_plan_subcommand, node_subcommand,
                          perftest_subcommand,    reference_subcommand})
    all.push_back(make());
  append(all, baseline_subcommands());
  append(all, slurm_subcommands());
  return all;
}

OptionList all_settings() {
  OptionList known = option::kOnlySettings;
  for (const Subcommand& subcommand : all_subcommands()) {
    for (const AnyOption& each : subcommand.all_options()) {
      if (each.is(option::kSetting) && !is_in(each, known)) known.push_back(each);
    }
  }
  return known;
}

std::string Operands::usage() const {
  std::string text(name);
  if (text.empty() || text.find(' ') != std::string::npos) return text;
  switch (count) {
    case command: return "-- COMMAND [ARG...]";
    case at_most_one: return '[' + text + ']';
    case any: return '[' + text + "...]";
    case at_least_one: return text + "...";
    default: return text;
  }
}

}  // namespace wattmark
