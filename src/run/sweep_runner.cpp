#include "run/sweep_runner.hpp"

#include "model/error.hpp"
#include "os/signals.hpp"
#include "present/quantities.hpp"
#include "results/sweeps.hpp"
#include "run/trial_set_up.hpp"
#include "store/sweep_folder.hpp"
#include "text/placeholders.hpp"

namespace wattmark {
namespace {

class SweepRunner {
 public:
  SweepRunner(const Path& set, SweepPlan& plan, const SweepTasks& tasks)
      : set_(set), plan_(plan), tasks_(tasks), settings_(combinations_of(plan)) {}

  SweepEnding run() {
    const SetSummary earlier = load_set(set_, Detail::totals);
    if (std::ranges::count(earlier.runs, Status::running, &Summary::status) > 0)
      throw Error("--resume: one of that sweep's trials is still running. Wait for it, or stop it");
    std::vector<SettingProgress> progress = progress_of(set_, plan_, earlier.runs);
    const std::vector<SweepTrial> order = trial_order(plan_);
    for (size_t i = 0; i < order.size() && !is_interrupted(); ++i) {
      const SweepTrial& trial = order[i];
      SettingProgress& own = progress[trial.setting];
      if (own.has_failed || trial.round < (trial.is_warmup ? own.warmups : own.trials)) continue;
      const std::optional<Summary> run = run_trial(trial);
      if (!run) break;
      own.has_failed = run->status != Status::ok;
      tasks_.progress(strf("[{}/{}] {}{}: {}", i + 1, order.size(),
                           label_of(settings_[trial.setting]), trial.is_warmup ? ", warm-up" : "",
                           own.has_failed ? why_it_failed(*run) : figures_of(*run)));
    }
    return ending_;
  }

 private:
  bool is_interrupted() {
    while (const std::optional<Signal> signal = signals_.next()) {
      // A batch system's request for a checkpoint is for the job, and none is running.
      if (signal->number != SIGUSR1 && signal->number != SIGUSR2 && !is_ignored(signal->number))
        ending_.interruption = signal->number;
    }
    return ending_.interruption.has_value();
  }

  static std::string figures_of(const Summary& run) {
    std::vector<std::string> parts;
    if (!run.headline.empty()) parts.push_back(brief(run.results[run.headline[0]]));
    parts.push_back(brief(run.results[metric::kWallTime]));
    if (const Metric* energy = run.results[metric::kEnergy]) {
      const Metric shown = in_units_for(*energy, Joules(energy->value));
      parts.push_back(estimate_mark(energy, !run.gpus.empty()) + brief(&shown));
    }
    return join(parts, ", ");
  }

  Path new_folder_for(const SweepTrial& trial) const {
    const Path parent =
        folder_of_setting(set_, trial.setting, settings_[trial.setting], trial.is_warmup);
    for (int number = trial.round + 1;; ++number) {
      if (Path folder = parent / strf("{:03}", number); !is_present(folder)) return folder;
    }
  }

  /// Nothing if it was interrupted.
  std::optional<Summary> run_trial(const SweepTrial& trial) {
    const size_t setting = trial.setting;
    const Path folder = new_folder_for(trial);
    const auto command_of = [&](const std::string& script) {
      return script.empty() ? std::vector<std::string>()
                            : command_with_values({"sh", "-c", script}, tasks_.values[setting]);
    };
    TrialSetUp set_up(command_of(tasks_.prepare), command_of(tasks_.cleanup));
    const std::optional<std::string> failure =
        set_up.await_prepare(signals_.descriptor(), [this] { return is_interrupted(); });
    std::optional<Summary> run;
    if (!is_interrupted()) {
      run = failure ? tasks_.record_failure(
                          setting, folder,
                          {code::kPrepareFailed, strf("--prepare failed ({}).", *failure)})
                    : measure_trial(setting, folder);
    }
    if (const std::optional<std::string> why = set_up.clean_up())
      report_cleanup(settings_[setting], *why);
    return run;
  }

  std::optional<Summary> measure_trial(size_t setting, const Path& folder) {
    try {
      Measured measured = tasks_.measure(setting, folder);
      if (!measured.interruption) return std::move(measured.summary);
      ending_.interruption = measured.interruption;
      return std::nullopt;
    } catch (const Error& error) {
      if (is_interrupted()) return std::nullopt;
      return tasks_.record_failure(
          setting, folder, {code::kTrialsStopped, strf("It could not begin: {}.", error.what())});
    }
  }

  void report_cleanup(const Combination& setting, const std::string& why) {
    const Diagnostic warning(code::kCleanupFailed,
                             strf("--cleanup failed after {} ({}).", label_of(setting), why),
                             "The machine may still be as --prepare left it.");
    tasks_.progress(warning.fact);
    ending_.cleanup_failed = true;
    std::erase_if(plan_.warnings,
                  [](const Diagnostic& each) { return each.is(code::kCleanupFailed); });
    plan_.warnings.push_back(warning);
    write_sweep_plan(set_, plan_);
  }

  SignalQueue signals_{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
  const Path& set_;
  SweepPlan& plan_;
  const SweepTasks& tasks_;
  std::vector<Combination> settings_;
  SweepEnding ending_;
};

}  // namespace

SweepEnding run_sweep(const Path& set, SweepPlan& plan, const SweepTasks& tasks) {
  return SweepRunner(set, plan, tasks).run();
}

}  // namespace wattmark
