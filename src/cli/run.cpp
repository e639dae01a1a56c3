
#include "cli/command.hpp"
#include "cli/export.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "cli/tmux.hpp"
#include "launch/launchers.hpp"
#include "run/supervisor.hpp"

namespace wattmark {
namespace {

int run(const Settings& settings) {
  Plan plan = plan_from(settings, settings.operands);
  RunOptions run_options = run_options_from(settings);
  run_options.followers = export_followers(settings);
  settings.announce_project_settings(option::kForRun);
  if (wants_tmux(settings)) return run_in_tmux(settings, plan.name, settings.is_quiet());
  if (const std::optional<Diagnostic> warning = check_for_other_nodes(plan.command))
    run_options.diagnostics.push_back(*warning);
  put_in_container(settings, true, plan, run_options);
  const Measured measured = measure(plan, run_options);
  say_outcome(measured, settings);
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
