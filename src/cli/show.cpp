#include "cli/accept.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "results/job.hpp"
#include "results/results.hpp"
#include "results/sweeps.hpp"
#include "sets/ranking.hpp"
#include "store/sweep_folder.hpp"

namespace wattmark {
namespace {

int show(const Settings& settings) {
  const std::string& path = settings.operands[0];
  const bool is_stored = is_folder(path) || (path.starts_with('@') && !is_present(path));
  for (const AnyOption& only_for_files :
       list_of(option::kHost, option::kColumns, option::kGpuCount, option::kForCarbon)) {
    if (is_stored && settings.is_given(only_for_files)) {
      throw Error(
          "--{} is for other tools' files, and {} is a stored result, whose carbon wattmark carbon "
          "fill changes",
          only_for_files.name, path);
    }
  }
  if (const std::optional<SweepPlan> sweep = read_sweep_plan(path)) {
    print_result(rank_sweep(path, *sweep, load_set(path)), settings, true);
    return 0;
  }
  Side side = load_side(path, sources_from(settings, !is_stored)).side;
  if (!side.is_set) {
    print_result(side.runs[0], settings);
    return 0;
  }
  SetSummary set = gather(std::move(side.runs), side.warnings);
  add_job(path, set);
  add_typical_figures(settings, set);
  if (const std::optional<SettingRanking> ranking =
          set.job ? std::nullopt : rank_like_runs(set.runs)) {
    print_result(set, *ranking, settings);
  } else {
    print_result(set, settings);
  }
  return 0;
}

}  // namespace

Subcommand show_subcommand() {
  return {.name = "show",
          .purpose = "Summarise a run, a set, a baseline, or a file that import reads",
          .example = "wattmark show wattmark-results/20261225-091758-train --json",
          .operands = {Operands::one, "PATH", "It is only read"},
          .options = list_of(
              option::kJson,
              option::kAll.with_help("Add every metric, why any is absent, and the machine"),
              option::kColumns, option::kGpuCount, option::kBaselines, option::kHost,
              option::kTypical, option::kForCarbon),
          .run = show};
}

}  // namespace wattmark
