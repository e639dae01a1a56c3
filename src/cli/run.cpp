
#include "cli/command.hpp"
#include "cli/export.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "cli/tmux.hpp"
#include "launch/launchers.hpp"
#include "launch/ranks.hpp"
#include "launch/slurm_variables.hpp"
#include "run/provenance.hpp"
#include "run/supervisor.hpp"

namespace wattmark {
namespace {

RankRequest rank_request_from(const Settings& settings, const RunOptions& run_options) {
  const std::vector<std::string>& line = settings.command_line;
  const auto before_command = static_cast<ptrdiff_t>(line.size() - settings.operands.size());
  return {run_options.destination.exact,
          join({line.begin() + 1, line.begin() + before_command}, " ")};
}

/// Makes the run one of all the ranks that have joined the leader.
void include_ranks(const RankPlace& place, RankLeader& leader, Plan& plan,
                   RunOptions& run_options) {
  append(run_options.diagnostics, leader.notes());
  plan.rank_pids = leader.pids();
  if (plan.rank_pids.empty()) return;
  run_options.make_workload = [&leader](Command command) {
    return leader.make_workload(std::move(command));
  };
  if (std::optional<SlurmJob>& job = run_options.provenance.emplace(find_provenance(".")).slurm) {
    const int ranks = static_cast<int>(plan.rank_pids.size()) + 1;
    job->ranks = ranks;
    if (job->cpus) *job->cpus *= ranks;
    if (!job->cpus && ranks == place.count) job->cpus = slurm_count("SLURM_CPUS_ON_NODE");
  }
}

void use_own_folder(const RankPlace& place, RunOptions& run_options) {
  Path& out = run_options.destination.exact;
  out = strf("{}-rank{}", (out / "").parent_path().string(), place.rank);
}

/// A rank that has missed the others cannot know whether one of them takes the same folder.
Measured measure_apart(const RankPlace& place, const Plan& plan, RunOptions& run_options) {
  try {
    return measure(plan, run_options);
  } catch (const FolderNotEmpty&) {
    use_own_folder(place, run_options);
    return measure(plan, run_options);
  }
}

/// Many programs have options of these names too, so it is only a note.
void note_misplaced_options(const Settings& settings) {
  if (settings.has_double_dash || settings.is_quiet()) return;
  for (const AnyOption& each : list_of(option::kOut, option::kRepeat, option::kCarbon)) {
    if (!is_in(each.dashed(), settings.operands)) continue;
    return say_note(
        strf("{} follows the command, and so goes to it. wattmark's own options come first",
             each.dashed()));
  }
}

int run(const Settings& settings) {
  note_misplaced_options(settings);
  Plan plan = plan_from(settings, settings.operands);
  RunOptions run_options = run_options_from(settings);
  const std::optional<RankPlace> place = wants_tmux(settings) ? std::nullopt : find_rank_place();
  if (place && !place->is_leader) {
    const RankOutcome outcome = follow_leader(*place, rank_request_from(settings, run_options),
                                              plan.command, plan.warmup + plan.repeat);
    if (!outcome.failure.empty()) say_error(outcome.failure);
    if (outcome.exit_code) return *outcome.exit_code;
    if (outcome.needs_own_folder) use_own_folder(*place, run_options);
  }
  run_options.followers = export_followers(settings);
  settings.announce_project_settings(option::kForRun);
  if (wants_tmux(settings)) return run_in_tmux(settings, plan.name, settings.is_quiet());
  if (const std::optional<Diagnostic> warning = check_for_other_nodes(plan.command))
    run_options.diagnostics.push_back(*warning);
  std::optional<RankLeader> leader;
  if (place && place->is_leader) {
    leader.emplace(*place, rank_request_from(settings, run_options),
                   settings.text(option::kImage).empty());
    include_ranks(*place, *leader, plan, run_options);
  }
  put_in_container(settings, true, plan, run_options);
  const bool is_apart = place && !(leader && leader->has_heard_from_all());
  const Measured measured =
      is_apart ? measure_apart(*place, plan, run_options) : measure(plan, run_options);
  say_outcome(measured, settings);
  // The run fails if any rank does, and each rank exits as its own command did.
  if (leader && !plan.rank_pids.empty() && measured.summary.status == Status::failed &&
      find(measured.summary.warnings, code::kTrialsStopped) == nullptr)
    return leader->own_exit_code();
  return measured.exit_code;
}

}  // namespace

Subcommand run_subcommand() {
  return {.name = "run",
          .purpose = "Measure a command's time, energy and carbon",
          .example = "wattmark run --carbon country:FR -- python train.py",
          .operands = {Operands::command, "COMMAND",
                       "Runs as it would alone; wattmark exits as it did"},
          .options = option::kForRun,
          .run = run,
          .failure_status = 125};
}

}  // namespace wattmark
