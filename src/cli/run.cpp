#include <unistd.h>

#include "cli/carbon_settings.hpp"
#include "cli/export.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "cli/tmux.hpp"
#include "measure/supervisor.hpp"
#include "present/summary_text.hpp"

namespace wattmark {
namespace {

int run(const Arguments& arguments) {
  const Settings settings(arguments);
  Plan plan = plan_from(settings, arguments.operands);
  Surroundings surroundings = surroundings_from(settings);
  surroundings.followers = export_followers(settings);
  if (wants_tmux(arguments)) return run_in_tmux(arguments, plan.name, settings.is_quiet());
  put_in_container(settings, true, plan, surroundings);
  const Measured measured = measure(plan, surroundings);
  if (!measured.launch_failure.empty()) {
    say_error(measured.launch_failure);
  } else if (!settings.is_quiet()) {
    say('\n' + summary_text(measured.summary, Style::of(STDERR_FILENO)));
    say_saved(measured.summary.path);
  }
  for (const Remark& warning : measured.summary.warnings) {
    if (settings.is_quiet() && warning.code == "export_incomplete") say_error(warning.message);
  }
  return measured.exit_code;
}

}  // namespace

Subcommand run_subcommand() {
  return {.name = "run",
          .purpose = "Measure a command's time, energy and carbon",
          .example = "wattmark run --carbon country:FR -- python train.py",
          .operands = Subcommand::Operands::command,
          .operand_name = "COMMAND",
          .operand_help = "Runs as it would alone; wattmark exits as it did",
          .options = with_export_options(with_carbon_options(
              {option::kOut,
               option::kName,
               {"repeat", "N", "Trials to count; default 1"},
               option::kWarmup,
               option::kTimeout,
               option::kMetric,
               option::kWork,
               {"whole-node", "", "Count all that runs on this machine as the command's"},
               option::kGpus,
               option::kInterval,
               option::kDriverWait,
               option::kImage,
               option::kEngine,
               option::kEngineArg,
               option::kImageResults,
               option::kTmux,
               option::kDetach})),
          .run = run,
          .failure_status = 125};
}

}  // namespace wattmark
