#include "decide/gate.hpp"

#include <unistd.h>

#include <random>

#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/plan.hpp"
#include "decide/interleave.hpp"
#include "measure/trial_pairs.hpp"
#include "report/decisions.hpp"
#include "report/markup.hpp"
#include "store/comparison_json.hpp"
#include "text/numbers.hpp"

namespace wattmark {
namespace {

constexpr std::array kOnlyForCommands{
    Option{"max-trials", "N", "The most on each side; default 30"},
    Option{"seed", "N", "For the random order; default: a new one"},
    Option{"warmup", "N", "Trials of each command to run first; default 1"},
    option::kMetric,
    option::kOut,
    option::kName,
    option::kTimeout,
    option::kGpus,
    option::kInterval,
    option::kDriverWait};

GateRules rules_from(const Settings& settings) {
  const auto as_is = [](const std::string& text) { return text; };
  return {threshold_from(settings), settings.all("on", as_is), settings.all("allow", as_is)};
}

GateResult gate_stored(const Settings& settings, const Arguments& arguments) {
  if (arguments.operands.size() != 2)
    throw Error("gate takes BASE and NEW, or else --base-command and --new-command");
  for (const Option& option : kOnlyForCommands) {
    if (arguments.has(option.name))
      throw Error("--{} goes with --base-command and --new-command", option.name);
  }
  const GateRules rules = rules_from(settings);
  return gate(without_journals(load_sides(arguments.operands, sources_from(settings))), rules);
}

/// Gives the signal's number if one cut it short.
std::variant<GateResult, int> gate_commands(const Settings& settings, const Arguments& arguments) {
  if (!arguments.operands.empty() || !arguments.has("base-command") ||
      !arguments.has("new-command"))
    throw Error("give both --base-command and --new-command, and then no BASE or NEW");
  const GateRules rules = rules_from(settings);
  const auto tell = [&](const std::string& line) {
    if (!settings.is_quiet()) say(printable(line) + '\n');
  };
  Interleaving how{.most_trials = settings.get("max-trials", count_from(2, 1000)).value_or(30),
                   .seed = settings.get("seed", count_from(0, 999999999))
                               .value_or(static_cast<int>(std::random_device()() % 1000000))};
  Plan plan = plan_from(settings, {"gate"});
  const int warmup = settings.text("warmup").empty() ? 1 : plan.warmup;
  TrialPairs pairs(std::move(plan),
                   {arguments.value("base-command"), arguments.value("new-command")},
                   surroundings_from(settings, kDriverWaitForChecks), tell);
  pairs.warm_up(warmup);
  how.run_trial = [&](size_t side) { return pairs.run(side); };
  how.on_look = [&](const GateResult&) { tell("Not decided yet"); };
  std::optional<GateResult> result = gate_interleaved(rules, how);
  if (!settings.is_quiet()) say_saved(pairs.folder().string());
  tell("");
  if (!result) return pairs.interruption().value_or(SIGINT);
  result->path = pairs.folder().string();
  return *result;
}

int run_gate(const Arguments& arguments) {
  const Settings settings(arguments);
  for (const char* option : {"markdown", "junit"}) {
    if (arguments.has(option)) check_output(arguments.value(option));
  }
  const std::variant<GateResult, int> outcome =
      arguments.has("base-command") || arguments.has("new-command")
          ? gate_commands(settings, arguments)
          : gate_stored(settings, arguments);
  if (const int* signal = std::get_if<int>(&outcome)) return 128 + *signal;
  const auto& result = std::get<GateResult>(outcome);
  const Document document = document_of(result);
  print(arguments.has("json") ? to_json(result) : to_text(document, Style::of(STDOUT_FILENO)));
  if (arguments.has("markdown")) write_output(arguments.value("markdown"), to_markdown(document));
  if (arguments.has("junit")) write_output(arguments.value("junit"), to_junit(result));
  constexpr std::array kStatuses{0, exit_status::kInconclusive, exit_status::kNotComparable,
                                 exit_status::kCheckFailed};
  return kStatuses.at(static_cast<size_t>(result.verdict));
}

}  // namespace

Subcommand gate_subcommand() {
  std::vector<Option> options{
      {"threshold", "5%", "The loss that fails"},
      {"on", "METRIC", "What to judge; default: the headline. May be repeated", true},
      {"allow", "WHAT", "Overlook hardware, parameters, all, or a named difference", true},
      {"markdown", "FILE", "Also write this, for a pull request"},
      {"junit", "FILE", "Also write JUnit XML"},
      option::kJson,
      option::kBaselines,
      option::kTimezone,
      option::kColumns,
      option::kGpuCount,
      {"base-command", "'A'", "Run this here, through sh, in place of BASE"},
      {"new-command", "'B'", "And this in place of NEW, by turns in random order"}};
  options.insert(options.end(), kOnlyForCommands.begin(), kOnlyForCommands.end());
  options.insert(options.end(), {option::kCarbon, option::kPue});
  return {
      .name = "gate",
      .purpose = "Fail if a result is worse than its base, beyond noise",
      .example = "wattmark gate --base-command 'old/solve' --new-command 'new/solve'",
      .operands = Subcommand::Operands::any,
      .operand_name = "BASE NEW",
      .operand_help = "As for compare. Exits 0 pass, 1 regression, 3 inconclusive, 4 incomparable",
      .options = std::move(options),
      .run = run_gate};
}

}  // namespace wattmark
