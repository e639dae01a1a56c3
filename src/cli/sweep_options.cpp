#include "cli/sweep_options.hpp"

#include "cli/plan.hpp"
#include "cli/stored_options.hpp"
#include "formats/pattern.hpp"
#include "model/secrets.hpp"
#include "store/sweep_folder.hpp"
#include "text/placeholders.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

double parse_margin(std::string_view text) {
  return parse_scaled(text, {{"%", 1}, {"", 1}}) == 0.0 ? 0 : parse_threshold(text);
}

constexpr Option kMargin{"within", "5%", "How much more time than the fastest is acceptable",
                         parse_margin};
constexpr Option kSpeed{"on", "METRIC", "The time or rate to rank by; default: the headline"};

const OptionList kWithPlaceholders =
    list_of(option::kWork, option::kGpus, option::kTimeout, option::kTag, option::kImage,
            option::kEngineArg, option::kSet);

/// Those that decide what a trial does, and so must not change when a sweep is resumed.
OptionList trial_options() {
  OptionList options =
      list_of(option::kParam, option::kPrepare, option::kCleanup, option::kQuick, option::kSet,
              option::kBenchmarks, option::kWholeNode, option::kSeed);
  for (const AnyOption& each : option::kForRun) {
    if (!each.is(option::kLocal | option::kSecret) && each != option::kRepeat)
      options.push_back(each);
  }
  return options;
}

SweepPlan new_plan(const Settings& settings) {
  const bool is_command =
      settings.has_double_dash || (settings.operands.empty() && settings.is_given(option::kImage));
  if (settings.operands.empty() && !settings.is_given(option::kImage))
    throw Error(
        "sweep needs a benchmark, or a command after --, as in: wattmark sweep --param "
        "batch=64,128 -- ./train --batch {{batch}}");
  if (settings.operands_before_dash > 0)
    throw Error(
        "'{}' stands before --, and belongs to no option. --param takes no spaces, as in "
        "batch=64,128",
        settings.operands[0]);
  if (!is_command && settings.operands.size() > 1)
    throw Error("sweep takes one benchmark, and '{}' is a second. Put -- before a command",
                settings.operands[1]);
  SweepPlan plan{.id = new_set_id(),
                 .repeat = settings.get(option::kRepeat).value_or(SweepPlan().repeat),
                 .warmup = settings.get(option::kWarmup).value_or(0),
                 .seed = seed_from(settings),
                 .is_command = is_command,
                 .operands = masked(settings.operands),
                 .options = stored_entries(settings, trial_options()),
                 .directory = std::filesystem::current_path()};
  for (const auto& [name, values] : settings.all(option::kParam)) {
    if (find(plan.parameters, name) != nullptr)
      throw Error("--param: {0} is given twice. List its values in one, as in {0}=1,2", name);
    plan.parameters.emplace_back(name, masked(values));
  }
  if (plan.parameters.empty())
    throw Error("sweep needs --param NAME=A,B, as in --param batch=64,128");
  return plan;
}

SweepPlan stored_plan(Settings& settings) {
  const Path set = folder_to_resume(settings);
  std::optional<SweepPlan> plan = read_sweep_plan(set);
  if (!plan) throw Error("--resume: {} was not made by sweep", set.string());
  std::error_code ignored;
  if (settings.operands.empty() && !std::filesystem::equivalent(".", plan->directory, ignored)) {
    throw Error(
        "--resume: that sweep was begun in {}. Resume it there, or give its {} again to run it "
        "here",
        plan->directory, plan->is_command ? "command" : "benchmark");
  }
  restore_stored(plan->operands, plan->options, trial_options(), settings);
  if (settings.is_given(option::kRepeat)) plan->repeat = settings.get(option::kRepeat).value_or(1);
  return *plan;
}

}  // namespace

std::pair<std::string, std::vector<std::string>> parse_sweep_parameter(std::string_view text) {
  const Match parts = find_in(text, R"((?s)\A\s*([A-Za-z_][\w.-]*)\s*=(.+)\z)");
  if (!parts) throw Error("'{}' is not of the form NAME=A,B, such as batch=64,128", text);
  std::vector<std::string> values(1);
  for (std::string_view rest = parts.groups[2]; !rest.empty(); rest.remove_prefix(1)) {
    if (rest[0] == ',') {
      values.emplace_back();
      continue;
    }
    if (rest.starts_with("\\,")) rest.remove_prefix(1);
    values.back() += rest[0];
  }
  for (std::string& value : values) value = std::string(trim(value));
  std::vector<std::string> sorted = values;
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end())
    throw Error("{} has the value '{}' twice. --repeat gives more trials", parts.text(), *twice);
  return {parts.text(), values};
}

OptionList sweep_options() {
  OptionList options =
      list_of(option::kParam, option::kPrepare, option::kCleanup, kMargin, kSpeed, option::kSeed,
              option::kResume.with_help("Run only the trials that this sweep lacks"), option::kJson,
              option::kOutput, option::kRepeat.with_help("Trials of each setting; default 3"),
              option::kWarmup.with_help("Trials of each setting to run first and not count"),
              option::kCsv.with_help("A row for each trial, as from list"));
  for (const AnyOption& each :
       list_of(option::kForRun, option::kQuick, option::kSet, option::kBenchmarks)) {
    if (!is_in(each, options)) options.push_back(each);
  }
  return options;
}

SweepPlan open_sweep(Settings& settings) {
  SweepPlan plan = settings.is_given(option::kResume) ? stored_plan(settings) : new_plan(settings);
  plan.within = settings.get(kMargin).value_or(plan.within);
  plan.speed_metric = settings.text(kSpeed, plan.speed_metric);
  return plan;
}

Settings settings_for(const Combination& combination, Settings settings) {
  settings.operands = command_with_values(std::move(settings.operands), combination);
  for (const AnyOption& each : kWithPlaceholders) {
    if (!settings.is_given(each)) continue;
    const std::vector<std::string> texts = settings.all(each, parse_text);
    settings.forget(each);
    for (const std::string& text : texts) settings.give(each, with_values(text, combination));
  }
  return settings;
}

bool is_placed(const std::string& name, const Settings& settings) {
  std::vector<std::string> texts = settings.operands;
  for (const AnyOption& each : list_of(kWithPlaceholders, option::kPrepare, option::kCleanup))
    append(texts, settings.all(each, parse_text));
  const std::string all = join(texts, " ");
  return with_values(all, {{name, ""}}) != all;
}

}  // namespace wattmark
