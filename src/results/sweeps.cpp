#include "results/sweeps.hpp"

#include <csignal>
#include <map>

#include "formats/pattern.hpp"
#include "os/filter.hpp"
#include "sets/load_curve.hpp"
#include "sets/ranking.hpp"
#include "store/sweep_folder.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

bool has_ended_badly(const Summary* run) {
  return is_failure(run->status) || run->status == Status::skipped;
}

/// The trials that ran to an end, by setting.
struct SettingRuns {
  Group warmups;
  Group trials;

  const Summary* failure() const {
    for (const Group* group : {&trials, &warmups}) {
      if (const auto run = std::ranges::find_if(*group, has_ended_badly); run != group->end())
        return *run;
    }
    return nullptr;
  }
};

std::vector<SettingRuns> runs_by_setting(const Path& set, const std::vector<Combination>& settings,
                                         const std::vector<Summary>& runs) {
  std::vector<SettingRuns> found(settings.size());
  std::map<Path, Group*> groups;
  for (size_t i = 0; i < settings.size(); ++i) {
    groups[folder_of_setting(set, i, settings[i]).lexically_normal()] = &found[i].trials;
    groups[folder_of_setting(set, i, settings[i], true).lexically_normal()] = &found[i].warmups;
  }
  for (const Summary& run : runs) {
    const auto group = groups.find(Path(run.path).parent_path().lexically_normal());
    if (group != groups.end() && (run.status == Status::ok || has_ended_badly(&run)))
      group->second->push_back(&run);
  }
  return found;
}

/// Without persistence mode, the driver forgets a limit as soon as nvidia-smi has set it.
void check_power_limits(const SweepPlan& plan, SettingRanking& ranking) {
  const auto sets_limit = [](const std::string& option) {
    return static_cast<bool>(find_in(option, R"(\Aprepare=.*\s(-pl|--power-limit)[\s=]*\{)"));
  };
  std::vector<double> limits;
  for (const RankedSetting& setting : ranking.settings) append(limits, setting.power_limits);
  if (std::ranges::none_of(plan.options, sets_limit) || limits.size() < 2 ||
      std::ranges::min(limits) != std::ranges::max(limits))
    return;
  ranking.warnings.emplace_back(
      code::kParameterUnused,
      strf("Every trial had a power limit of {} W, so --prepare changed nothing.", limits[0]),
      "Check that it sets the job's GPU, and turn persistence mode on (nvidia-smi -pm 1).");
}

}  // namespace

std::string why_it_failed(const Summary& run) {
  if (run.status == Status::timeout) return "it reached its --timeout";
  const RunFolder folder{run.path};
  const std::string errors = without_escapes(read_end(folder.errors(), 8192));
  // A launcher such as torchrun prints much more after the error itself.
  const std::string output =
      trim(errors).empty() ? last_line(read_end(folder.output(), 2048)) : errors;
  if (find_in(
          output,
          R"((?i)out.?of.?memory|bad_alloc|\bMemoryError|RESOURCE_EXHAUSTED|Cannot allocate memory|oom.kill)"))
    return kOutOfMemory;
  for (const DiagnosticKind& kind :
       {code::kPrepareFailed, code::kTrialsStopped, code::kSkipped, code::kBenchmarkFailed}) {
    if (const Diagnostic* cause = find(run.warnings, kind)) return cause->message();
  }
  const int status = run.exit_code.value_or(0);
  if (status == 128 + SIGKILL) return "it was killed, as happens when memory runs out";
  const std::string last(trim(last_line(errors)));
  if (last.empty() && (status == 126 || status == 127)) return "the command could not be started";
  return strf("exit status {}{}{}", status, last.empty() ? "" : ": ", last.substr(0, 200));
}

std::vector<SettingProgress> progress_of(const Path& set, const SweepPlan& plan,
                                         const std::vector<Summary>& runs) {
  return transformed(
      runs_by_setting(set, combinations_of(plan), runs), [](const SettingRuns& each) {
        return SettingProgress{static_cast<int>(each.warmups.size()),
                               static_cast<int>(each.trials.size()), each.failure() != nullptr};
      });
}

SweepResult rank_sweep(const Path& set, SweepPlan plan, SetSummary runs) {
  SweepResult sweep{set.string(), std::move(plan), std::move(runs)};
  const std::vector<Combination> settings = combinations_of(sweep.plan);
  std::vector<Candidate> candidates;
  int missing = 0;
  for (const SettingRuns& own : runs_by_setting(set, settings, sweep.set.runs)) {
    const size_t i = candidates.size();
    Candidate& candidate = candidates.emplace_back(Candidate{
        {label_of(settings[i]), settings[i], folder_of_setting(set, i, settings[i])}, own.trials});
    if (const Summary* failed = own.failure()) {
      candidate.setting.failure = why_it_failed(*failed);
      candidate.setting.path = failed->path;
      if (!is_in(failed, own.trials)) candidate.runs.push_back(failed);
      continue;
    }
    missing += std::max(sweep.plan.repeat - static_cast<int>(own.trials.size()), 0);
  }
  sweep.ranking = rank(candidates, sweep.plan.within, sweep.plan.speed_metric);
  Diagnostics& warnings = sweep.ranking.warnings;
  append(warnings, sweep.plan.warnings);
  append(warnings, sweep.set.warnings);
  if (missing > 0) {
    warnings.emplace_back(
        code::kSweepUnfinished,
        strf("The sweep lacks {}, so the ranking may change.", counted(missing, "trial")),
        "To go on, run: wattmark sweep --resume " + shell_quoted(set.string()));
  }
  check_power_limits(sweep.plan, sweep.ranking);
  add_warnings_of_trials(candidates, sweep.ranking);
  judge_loads(candidates, sweep.ranking);
  return sweep;
}

}  // namespace wattmark
