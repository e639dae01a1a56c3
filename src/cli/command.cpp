#include "cli/command.hpp"

namespace wattmark {

std::vector<SubcommandGroup> subcommand_groups() {
  const auto joined = [](std::vector<Subcommand> first, const std::vector<Subcommand>& more) {
    append(first, more);
    return first;
  };
  return {{"Measure a job",
           {run_subcommand(), attach_subcommand(), mark_subcommand(), watch_subcommand(),
            forecast_subcommand()}},
          {"Benchmark a machine or an LLM server", {bench_subcommand(), doctor_subcommand()}},
          {"Choose between settings or machines", {sweep_subcommand(), compare_subcommand()}},
          {"Catch a slowdown",
           joined({gate_subcommand(), history_subcommand()}, baseline_subcommands())},
          {"Accept and run a cluster",
           joined({cluster_subcommand(), outliers_subcommand(), accept_subcommand()},
                  slurm_subcommands())},
          {"Account for carbon",
           {statement_subcommand(), carbon_regions_subcommand(), carbon_fill_subcommand(),
            carbon_plan_subcommand()}},
          {"Find and share results",
           {show_subcommand(), list_subcommand(), report_subcommand(), export_subcommand(),
            import_subcommand()}}};
}

std::vector<Subcommand> all_subcommands() {
  std::vector<Subcommand> all;
  for (const SubcommandGroup& group : subcommand_groups()) append(all, group.subcommands);
  append(all, {node_subcommand(), perftest_subcommand(), reference_subcommand()});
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
