
#include "cli/command.hpp"
#include "cli/export.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "cli/tmux.hpp"
#include "launch/launchers.hpp"
#include "launch/ranks.hpp"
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
void include_ranks(RankLeader& leader, Plan& plan, RunOptions& run_options) {
  plan.rank_pids = leader.pids();
  if (plan.rank_pids.empty()) return;
  run_options.make_workload = [&leader](Command command) {
    return leader.make_workload(std::move(command));
  };
  if (std::optional<SlurmJob>& job = run_options.provenance.emplace(find_provenance(".")).slurm) {
    const int ranks = static_cast<int>(plan.rank_pids.size()) + 1;
    job->ranks = ranks;
    if (job->cpus) *job->cpus *= ranks;
  }
}

int run(const Settings& settings) {
  Plan plan = plan_from(settings, settings.operands);
  RunOptions run_options = run_options_from(settings);
  const std::optional<RankPlace> place = wants_tmux(settings) ? std::nullopt : find_rank_place();
  if (place && !place->is_leader) {
    const RankOutcome outcome = follow_leader(*place, rank_request_from(settings, run_options),
                                              plan.command, plan.warmup + plan.repeat);
    if (!outcome.failure.empty()) say_error(outcome.failure);
    if (outcome.exit_code) return *outcome.exit_code;
    Path& out = run_options.destination.exact;
    if (outcome.needs_own_folder)
      out = strf("{}-rank{}", (out / "").parent_path().string(), place->rank);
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
    if (!leader->remark().empty() && !settings.is_quiet()) say_note(leader->remark());
    include_ranks(*leader, plan, run_options);
  }
  put_in_container(settings, true, plan, run_options);
  const Measured measured = measure(plan, run_options);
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
