#include "bench/trials.hpp"

#include <cmath>
#include <numeric>

#include "meters/statistics.hpp"
#include "model/error.hpp"
#include "os/clock.hpp"
#include "present/quantities.hpp"
#include "run/trial_files.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr int kMaxRetries = 5;

std::string final_line(std::string_view text) {
  text = trim(text);
  return std::string(text.substr(text.rfind('\n') + 1, 200));
}

/// Reduces a trial's values to one, as a metric's `take` says.
double reduce_values(std::vector<double> values, const std::string& take) {
  std::ranges::sort(values);
  if (take == "min") return values.front();
  if (take == "max") return values.back();
  if (take == "sum") return std::accumulate(values.begin(), values.end(), 0.0);
  if (!take.starts_with('p')) return mean(values);
  return percentile(std::move(values), parse_number(take.substr(1)).value_or(50));
}

Reported extract_metric(const MetricRule& rule, std::string_view output, Diagnostics& warnings) {
  Reported metric{.name = rule.name, .unit = rule.unit, .better = rule.better, .role = rule.role};
  std::vector<Match> matches = Pattern(rule.regex).all(output);
  if (matches.size() > 1 && rule.take == "last") matches = {matches.back()};
  if (matches.size() > 1 && rule.take == "first") matches = {matches.front()};
  std::vector<double> values;
  for (const Match& match : matches) {
    const std::string_view group = match.groups[1];
    const auto value = group.empty()
                           ? std::nullopt
                           : parse_matched_number(with_exponent(
                                 output.substr(group.data() - output.data()), group.size()));
    if (!value) {
      if (is_not_finite(group)) warnings.push_back(not_finite_warning(rule.name, group));
      metric.reason = strf("the match '{}' is not one plain number", group.substr(0, 40));
      return metric;
    }
    values.push_back(*value * rule.scale);
  }
  if (values.empty()) {
    metric.reason = "its pattern matched nothing in the output";
  } else {
    metric.value = reduce_values(std::move(values), rule.take);
  }
  return metric;
}

}  // namespace

bool are_enough(const TrialRule& rule, const std::map<std::string, std::vector<double>>& headlines,
                const std::vector<double>& seconds) {
  const auto count = static_cast<int>(seconds.size());
  if (count >= rule.most || mean(seconds) * (count + 1) > rule.budget.value) return true;
  const auto is_precise = [&](const auto& headline) {
    const auto interval = confidence_interval(headline.second);
    const double tolerance = rule.precision * std::abs(mean(headline.second));
    return interval && ((*interval)[1] - (*interval)[0]) / 2 <= tolerance;
  };
  return count >= rule.least && (rule.least == 1 || std::ranges::all_of(headlines, is_precise));
}

BenchmarkTrials::BenchmarkTrials(Invocation& invocation, std::optional<int> fixed_count,
                                 ProgressCallback progress)
    : invocation_(invocation),
      manifest_(invocation.manifest),
      fixed_count_(fixed_count),
      progress_(std::move(progress)) {
  for (const PhaseRule& rule : manifest_.phases) phase_patterns_.emplace_back(rule.regex);
}

void BenchmarkTrials::before_trial(const Path& files, Command& command) {
  partial_lines_ = output_ = {};
  has_gap_ = false;
  append(command.environment, invocation_.command.environment);
  append(command.environment, take_secrets_of(manifest_));
  invocation_.step->before_trial(files, command);
}

std::vector<SeenMark> BenchmarkTrials::observe(size_t stream, std::string_view bytes) {
  constexpr size_t kMostKept = size_t{64} << 20;
  std::string& output = output_.at(stream);
  if (output.size() + bytes.size() > kMostKept) output.erase(0, kMostKept / 4);
  output += bytes;
  std::vector<SeenMark> marks;
  if (phase_patterns_.empty()) return marks;
  std::string& text = partial_lines_.at(stream).append(bytes);
  const size_t whole = text.size() > (size_t{1} << 20) ? text.size() : text.rfind('\n') + 1;
  for (const std::string_view line : split(std::string_view(text).substr(0, whole), '\n'))
    find_phases(line, marks);
  text.erase(0, whole);
  return marks;
}

void BenchmarkTrials::find_phases(std::string_view line, std::vector<SeenMark>& marks) const {
  for (size_t i = 0; !line.empty() && i < phase_patterns_.size(); ++i) {
    const Match match = phase_patterns_[i].first(line);
    if (!match) continue;
    const PhaseRule& rule = manifest_.phases[i];
    marks.push_back({rule.name, Seconds(rule.is_end ? match.number().value_or(0) : 0)});
    if (rule.is_end) marks.push_back({"other"});
  }
}

std::optional<Reported> BenchmarkTrials::score_of(const ToolResult& result,
                                                  const FinishedTrial& trial) const {
  auto facts = facts_in(trial.files, invocation_.container.has_value());
  facts.insert(facts.begin(), result.metrics.begin(), result.metrics.end());
  for (const auto& fact : facts) {
    const auto* metric = std::get_if<Reported>(&fact);
    if (metric != nullptr && metric->name == "score" && metric->value) return *metric;
  }
  return std::nullopt;
}

ToolResult BenchmarkTrials::read(const FinishedTrial& trial) {
  ToolResult result;
  std::string read_error;
  // Standard output comes last, so that it has the last match.
  const std::string errors = plain_text(output_[1] + trial.launch_error);
  const std::string text = errors + plain_text(output_[0]);
  try {
    ToolResults results =
        manifest_.reader.empty() ? ToolResults(1) : read_tool_output(text, manifest_.reader);
    result = results.back();
    if (results.size() > 1 && result.failure.empty())
      read_error = strf("{} gave {} results for one trial", invocation_.tool.name, results.size());
  } catch (const Error& error) {
    read_error = strf("the output {}", error.what());
  }
  Described& described = result.described;
  if (described.tool.name.empty())
    described.tool.name = Path(invocation_.tool.name).filename().string();
  if (described.tool.version.empty()) described.tool.version = invocation_.tool.version;
  if (!manifest_.headline.empty()) described.headline = manifest_.headline;
  if (described.headline.empty())
    described.headline = {manifest_.metrics.empty() ? std::string(metric::kWallTime.name)
                                                    : manifest_.metrics[0].name};
  for (const MetricRule& rule : manifest_.metrics) {
    const Reported& metric =
        result.metrics.emplace_back(extract_metric(rule, text, result.diagnostics));
    if (!metric.value && is_in(metric.name, described.headline))
      read_error = strf("there is no value for {}: {}", metric.name, metric.reason);
  }
  if (is_in("score", described.headline) && !score_of(result, trial))
    read_error = "there is no score, which is the key 'time' in its metrics.yml";
  if (has_gap_) read_error = "its output came faster than it could be read";
  if (trial.ending.status == Status::timeout) {
    result.failure = "it did not finish in time. If it is only slow, raise --timeout";
  } else if (result.failure.empty() && trial.ending.status == Status::failed) {
    const std::string message = final_line(errors.empty() ? text : errors);
    result.failure = strf("{} exited with {}{}{}", described.tool.name,
                          trial.ending.exit_code.value_or(0), message.empty() ? "" : ": ", message);
  } else if (result.failure.empty()) {
    result.failure = read_error;
  }
  return result;
}

void BenchmarkTrials::count(const ToolResult& result, const FinishedTrial& trial) {
  seconds_.push_back(trial.duration.value);
  std::vector<std::string> figures;
  for (const std::string& name : result.described.headline) {
    Reported shown{std::string(metric::kWallTime.name), "s", Better::lower, trial.duration.value};
    if (name == "score") shown = score_of(result, trial).value_or(shown);
    for (const Reported& metric : result.metrics) {
      if (metric.name == name && metric.value) shown = metric;
    }
    headlines_[name].push_back(shown.value.value_or(0));
    figures.push_back(shown.name + ' ' + quantity(shown.value.value_or(0), shown.unit));
  }
  progress_(strf("  trial {}: {}", seconds_.size(), join(figures, ", ")));
}

Judgement BenchmarkTrials::after_trial(const FinishedTrial& trial) {
  ToolResult result = read(trial);
  invocation_.step->after_trial(trial.files, result);
  if (trial.ending.status == Status::interrupted) return {.status = Status::interrupted};
  if (result.failure.empty()) {
    retries_ = 0;
    Judgement judgement{.status = Status::ok, .facts = {result.described}};
    append(judgement.facts, result.metrics);
    append(judgement.facts, result.diagnostics);
    if (!trial.is_warmup) count(result, trial);
    judgement.wants_another =
        trial.is_warmup || (fixed_count_ ? static_cast<int>(seconds_.size()) < *fixed_count_
                                         : !are_enough(manifest_.trials, headlines_, seconds_));
    return judgement;
  }
  if (!manifest_.retry_when.empty() && find_in(result.failure, manifest_.retry_when) &&
      retries_ < kMaxRetries) {
    progress_(strf("  {}; trying again", result.failure));
    sleep_for(Seconds(0.25 * (1 << retries_++)));
    return {.status = Status::skipped, .wants_another = true};
  }
  Judgement judgement{
      .status = trial.ending.status == Status::timeout ? Status::timeout : Status::failed,
      .facts = {result.described, benchmark_failed(result.failure)}};
  for (const Reported& metric : result.metrics) {
    if (metric.survives_failure) judgement.facts.emplace_back(metric);
  }
  return judgement;
}

}  // namespace wattmark
