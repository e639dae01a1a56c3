#include "cli/outliers.hpp"

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "fleet/fleet.hpp"
#include "report/fleet.hpp"
#include "results/results.hpp"
#include "store/fleet_json.hpp"

namespace wattmark {
namespace {

int outliers(const Settings& settings) {
  const FleetFindings found = judge_fleet(settings.operands[0], settings);
  print(settings.wants_json() ? to_json(found) : fleet_text(found));
  if (found.verdict == FleetVerdict::fine) return 0;
  return found.verdict == FleetVerdict::findings ? exit_status::kCheckFailed
                                                 : exit_status::kInconclusive;
}

/// --threshold if it is given, or else the one that the set was made with, or else the setting.
double threshold_for(const Roster& roster, const Settings& settings) {
  const double kept = settings.is_given(option::kThreshold) ? 0 : roster.threshold.value_or(0);
  return kept > 0 ? kept : threshold_from(settings);
}

}  // namespace

FleetFindings judge_fleet(const std::string& path, const Settings& settings,
                          const std::function<void(const Summary&)>& also) {
  const Roster roster = read_roster(path).value_or(Roster());
  const double threshold = threshold_for(roster, settings);
  Fleet fleet(roster);
  if (const Path launcher = Path(path) / kLauncherFolder; is_run(launcher))
    fleet.set_job(load_run({launcher}).status);
  Diagnostics unreadable;
  const auto add = [&](const Summary& run) {
    fleet.add(run);
    if (also) also(run);
  };
  if (is_folder(path)) {
    for_each_run(path, unreadable, add);
  } else {
    for (const Summary& run : load_side(path, sources_from(settings)).side.runs) add(run);
  }
  FleetFindings found = fleet.judge(threshold);
  if (found.hosts.empty())
    throw Error("{} holds no runs{}", path,
                unreadable.empty() ? "" : ". " + unreadable[0].message());
  append(found.notes, unreadable);
  return found;
}

std::string fleet_text(const FleetFindings& found) {
  Document findings;
  Document tables;
  const Style style = stdout_style();
  add_fleet_verdict(found, findings);
  add_fleet_findings(found, 16, findings);
  add_results_across_nodes(found, style, tables);
  add_fleet_tables(found, 16, false, tables);
  return to_text(findings, style) + to_text(tables, style);
}

Subcommand outliers_subcommand() {
  return {
      .name = "outliers",
      .purpose = "Name the nodes, GPUs and links that are slower than their peers",
      .example = "wattmark outliers acceptance --threshold 3%",
      .operands = {Operands::one, "SET", "From cluster, or any folder with runs of several hosts"},
      .options = {option::kThreshold, option::kJson},
      .run = outliers};
}

}  // namespace wattmark
