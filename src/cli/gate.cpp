#include "compare/gate.hpp"

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "compare/interleave.hpp"
#include "report/decisions.hpp"
#include "report/markup.hpp"
#include "run/trial_pairs.hpp"
#include "store/comparison_json.hpp"

namespace wattmark {
namespace {

constexpr Option kOn{"on", "METRIC", "What to judge; default: the headline. May be repeated",
                     parse_text, option::kRepeats};
constexpr Option kAllow{"allow", "WHAT",
                        "Overlook hardware, parameters, all, or a named difference", parse_text,
                        option::kRepeats};
constexpr Option kMarkdown{"markdown", "FILE", "Also write this, for a pull request"};
constexpr Option kJunit{"junit", "FILE", "Also write JUnit XML"};
constexpr Option kBaseCommand{"base-command", "'A'", "Run this here, through sh, in place of BASE"};
constexpr Option kNewCommand{"new-command", "'B'",
                             "And this in place of NEW, by turns in random order"};
constexpr Option kMaxTrials{"max-trials", "N", "The most on each side; default 30",
                            parse_count_in<2, 1000>, option::kSetting};
constexpr Flag kBisect{"bisect", "Exit as git bisect run needs: 0 good, 1 bad, 125 skip, 255 stop"};
const OptionList kOnlyForCommands =
    list_of(kMaxTrials, option::kSeed,
            option::kWarmup.with_help("Trials of each command to run first; default 1"),
            option::kMetric, option::kOut, option::kName, option::kForMeasuring);

constexpr int kStopBisecting = 255;

GateRules rules_from(const Settings& settings) {
  return {threshold_from(settings), settings.all(kOn), settings.all(kAllow)};
}

GateResult gate_stored(const Settings& settings) {
  if (settings.operands.size() != 2)
    throw Error("gate takes BASE and NEW, or else --base-command and --new-command");
  for (const AnyOption& each : kOnlyForCommands) {
    if (settings.is_given(each))
      throw Error("{} goes with --base-command and --new-command", each.dashed());
  }
  for (const std::string& path : settings.operands) {
    if (std::filesystem::is_regular_file(path) &&
        read_attribute(path, 4).value_or("").starts_with("\177ELF"))
      throw Error("{} is a program. To run it, use --base-command and --new-command", path);
  }
  const GateRules rules = rules_from(settings);
  return gate(without_journals(load_sides(settings.operands, sources_from(settings))), rules);
}

/// Returns the signal's number if it was interrupted.
std::variant<GateResult, int> gate_commands(const Settings& settings) {
  if (!settings.operands.empty() || !settings.is_given(kBaseCommand) ||
      !settings.is_given(kNewCommand))
    throw Error("give both --base-command and --new-command, and then no BASE or NEW");
  const GateRules rules = rules_from(settings);
  const auto progress = progress_printer(settings);
  Interleaving how{.most_trials = settings.get(kMaxTrials).value_or(30),
                   .seed = seed_from(settings)};
  Plan plan = plan_from(settings, {"gate"});
  settings.announce_project_settings(kOnlyForCommands);
  TrialPairs pairs(std::move(plan), {settings.text(kBaseCommand), settings.text(kNewCommand)},
                   run_options_from(settings, kDriverWaitForChecks), progress);
  pairs.warm_up(settings.get(option::kWarmup).value_or(1));
  // It is the same at every commit, so git would skip them all.
  if (settings.is_on(kBisect) && pairs.base_failed_to_warm_up())
    throw Error("--base-command fails, so no commit can be judged");
  how.run_trial = [&](size_t side) { return pairs.run(side); };
  how.on_look = [&](const GateResult&) { progress("Not decided yet"); };
  std::optional<GateResult> result = gate_interleaved(rules, how);
  if (!settings.is_quiet()) say_saved(pairs.folder().string());
  progress("");
  if (!result) return pairs.interruption().value_or(SIGINT);
  result->path = pairs.folder().string();
  return *result;
}

/// A commit whose job fails says nothing about its speed, so it is skipped too.
int status_for_bisect(const GateResult& result) {
  constexpr int kSkipCommit = 125;
  const bool is_slower = std::ranges::any_of(result.checks, [](const auto& each) {
    return each.second.verdict == Verdict::regression && each.second.ratio;
  });
  const bool names_no_metric = std::ranges::any_of(
      result.checks, [](const auto& each) { return each.second.benchmark.empty(); });
  if (names_no_metric) return kStopBisecting;
  if (result.verdict == Verdict::pass) return 0;
  return is_slower ? exit_status::kCheckFailed : kSkipCommit;
}

int run_gate(const Settings& settings) {
  for (const auto& file : {kMarkdown, kJunit}) {
    if (settings.is_given(file)) check_output(settings.text(file));
  }
  const std::variant<GateResult, int> outcome =
      settings.is_given(kBaseCommand) || settings.is_given(kNewCommand) ? gate_commands(settings)
                                                                        : gate_stored(settings);
  if (const int* signal = std::get_if<int>(&outcome)) return 128 + *signal;
  const auto& result = std::get<GateResult>(outcome);
  const Document document = document_of(result);
  print(settings.wants_json() ? to_json(result) : to_text(document, stdout_style()));
  if (settings.is_given(kMarkdown)) write_output(settings.text(kMarkdown), to_markdown(document));
  if (settings.is_given(kJunit)) write_output(settings.text(kJunit), to_junit(result));
  if (settings.is_on(kBisect)) return status_for_bisect(result);
  constexpr std::array kStatuses{0, exit_status::kInconclusive, exit_status::kNotComparable,
                                 exit_status::kCheckFailed};
  return kStatuses.at(static_cast<size_t>(result.verdict));
}

}  // namespace

Subcommand gate_subcommand() {
  return {
      .name = "gate",
      .purpose = "Fail if a result is worse than its base, beyond noise",
      .example = "wattmark gate --base-command 'old/solve' --new-command 'new/solve'",
      .operands = {Operands::any, "BASE NEW",
                   "As for compare. Exits 0 pass, 1 regression, 3 inconclusive, 4 incomparable"},
      .options = list_of(option::kThreshold.with_help("The loss that fails"), kOn, kAllow,
                         kMarkdown, kJunit, kBisect, option::kJson, option::kBaselines,
                         option::kTimezone, option::kColumns, option::kGpuCount, kBaseCommand,
                         kNewCommand, kOnlyForCommands, option::kCarbon, option::kPue),
      .run = run_gate,
      // git would take the usual status of an error for a bad commit.
      .failure_status_with = {{kBisect, kStopBisecting}}};
}

}  // namespace wattmark
