#include "compare/gate_check.hpp"

#include <cmath>

#include "compare/by_host.hpp"
#include "compare/differences.hpp"
#include "compare/wording.hpp"
#include "meters/statistics.hpp"
#include "model/error.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

using Kind = Difference::Kind;

/// The number of trials to advise when there is no spread to estimate it from.
constexpr int kUsualTrials = 10;
/// The normal quantile that gives advised trials four chances in five of deciding.
constexpr double kPowerQuantile = 0.8416;

bool depends_on_grid(const Metric& metric) {
  return metric.role == MetricRole::carbon || metric.role == MetricRole::intensity;
}

bool prevents_comparing(const Difference& difference, std::string_view name, const Metric& metric,
                        const GateRules& rules) {
  const bool is_hardware = difference.kind == Kind::gpu || difference.kind == Kind::host;
  for (const std::string& allowed : rules.allowed) {
    if (allowed == "all" || lower_case(allowed) == lower_case(difference.name) ||
        (allowed == "hardware" && is_hardware) ||
        (allowed == "parameters" && difference.kind == Kind::parameter))
      return false;
  }
  if (difference.name == kCarbonBasis) return depends_on_grid(metric);
  if (difference.name == kEnergySource) return depends_on_cpu_energy(metric);
  const bool is_per_unit =
      metric.is_built_in && built_in_metric(name)->over_trials == OverTrials::per_unit_of_work;
  if (difference.name == kWork && is_per_unit) return false;
  return is_hardware || difference.kind == Kind::parameter;
}

/// `variance` is that of the logarithm of the ratio of one observation to one.
std::optional<int> trials_to_settle(double variance, double distance, double confidence,
                                    int least) {
  for (int count = least; count <= kMostTrialsAdvised; count += 1 + count / 20) {
    const double margin = t_quantile((1 + confidence) / 2, 2.0 * count - 2) + kPowerQuantile;
    if (margin * std::sqrt(variance / count) < distance) return count;
  }
  return std::nullopt;
}

Check decide(const Estimate& estimate, Aspect aspect, const GateRules& rules, double confidence,
             Check check) {
  const Ratio ratio = estimate.ratio.value_or(Ratio());
  check.base = estimate.means[0];
  check.value = estimate.means[1];
  check.ratio = ratio.value();
  check.interval = ratio.interval(confidence);
  check.verdict = Verdict::inconclusive;
  const std::string change = change_in_words(ratio.value(), aspect);
  if (!check.interval) {
    check.reason = strf("{}, but one trial cannot tell a change from noise", change);
    check.trials_needed = kUsualTrials;
    return check;
  }
  const bool is_lower_better = check.better == Better::lower;
  const auto loss = [&](double value) { return is_lower_better ? value - 1 : 1 - value; };
  const double least = loss((*check.interval)[is_lower_better ? 0 : 1]);
  const double most = loss((*check.interval)[is_lower_better ? 1 : 0]);
  // A loss of exactly the threshold must reach it, whatever the rounding.
  const double threshold = rules.threshold - 1e-12;
  const bool reaches = loss(ratio.value()) >= threshold;
  if (reaches && least > 0) {
    check.verdict = Verdict::regression;
    check.reason = change;
  } else if (most < threshold) {
    check.verdict = Verdict::pass;
    check.reason = is_clear(check.interval) ? change : "no clear difference";
  } else {
    check.reason =
        reaches ? strf("{}, but that may be noise", change)
                : strf("{}, but a loss of {:g}% is not ruled out", change, rules.threshold * 100);
    const double edge =
        std::log(is_lower_better ? 1 + rules.threshold : std::max(1 - rules.threshold, 1e-9));
    const int fewest = std::ranges::min(estimate.observations);
    check.trials_needed =
        trials_to_settle(estimate.variance, std::abs(ratio.logarithm - (reaches ? 0 : edge)),
                         confidence, fewest + 1);
    if (estimate.is_by_run && check.trials_needed) {
      check.runs_needed = check.trials_needed;
      *check.trials_needed *= (check.trials[0] + check.trials[1]) /
                              (estimate.observations[0] + estimate.observations[1]);
    }
  }
  return check;
}

/// Whether the new side is so much more often oddly bad than the base that it may be the change's
/// doing.
bool is_oddly_bad_too_often(const Estimate& estimate, const Check& check) {
  std::array<double, 2> bad{};
  for (const OddTrial& odd : estimate.odd) {
    if ((odd.times_usual > 1) == (check.better == Better::lower)) ++bad.at(odd.side);
  }
  return bad[1] - bad[0] * check.trials[1] / check.trials[0] >
         std::max(1.0, check.trials[1] / 10.0);
}

Check judge(const Trials& base, const Trials& other, const GateRules& rules, double confidence,
            const Check& unjudged, Asides& asides) {
  const Aspect aspect = aspect_of(base.metric);
  const std::vector<HostEstimate> hosts = estimates_by_host(base, other);
  for (const auto& [host, own] : hosts) {
    Check check = unjudged;
    check.host = host;
    check.trials = own.observations;
    check =
        decide(own, aspect, rules, 1 - (1 - confidence) / static_cast<double>(hosts.size()), check);
    const double change = check.ratio.value_or(1) - 1;
    if ((check.better == Better::lower ? change : -change) >= rules.threshold - 1e-12)
      asides.hosts.push_back(check);
  }
  const Estimate estimate = estimate_over_hosts(base, other, hosts, rules.order);
  Check check = decide(estimate, aspect, rules, confidence, unjudged);
  if (check.verdict == Verdict::pass && is_oddly_bad_too_often(estimate, check)) {
    check = decide(estimate_ratio(base, other, rules.order, OddTrials::kept), aspect, rules,
                   confidence, unjudged);
    if (check.verdict != Verdict::pass) check.reason += ", since the new side has more odd trials";
  } else if (const auto note = note_on_odd_trials(estimate, check.metric, {&base, &other},
                                                  {"the base", "the new side"})) {
    asides.notes.push_back(note->about({check.benchmark}));
  }
  return check;
}

/// If one side is all zeros, any loss exceeds the threshold. The only question is whether it is
/// noise.
std::pair<Verdict, std::string> verdict_without_ratio(const Metric& base, const Metric& other,
                                                      Better better, double confidence) {
  if (base.value < 0 || other.value < 0)
    return {Verdict::incomparable, "a ratio needs figures that are not negative"};
  const Metric& larger = base.value > other.value ? base : other;
  std::string reason = base.value > 0 ? "none, against some" : "some, against none";
  if (larger.value == 0) reason = "none on either side";
  if (std::min(base.values.size(), other.values.size()) < 2) return {Verdict::inconclusive, reason};
  if (larger.value == 0 || (&larger == &base) == (better == Better::lower))
    return {Verdict::pass, reason};
  const auto count = static_cast<double>(larger.values.size());
  const double margin = t_quantile((1 + confidence) / 2, count - 1) *
                        standard_deviation(larger.values) / std::sqrt(count);
  return {larger.value > margin ? Verdict::regression : Verdict::inconclusive, reason};
}

std::string why_missing(const Group& group, const std::string& metric, const char* side) {
  const std::string* reason = find(group[0]->results.absent, metric);
  return strf("the {} side has no {}{}", side, metric, reason != nullptr ? ": " + *reason : "");
}

}  // namespace

bool depends_on_cpu_energy(const Metric& metric) {
  return depends_on_grid(metric) || metric.role == MetricRole::energy ||
         metric.role == MetricRole::efficiency;
}

std::string problem_with(const Group& group, const char* side) {
  if (group.empty()) return strf("the {} side lacks this benchmark, or skipped it", side);
  for (const Summary* run : group) {
    if (run->status == Status::ok) continue;
    if (run->status == Status::failed && run->exit_code.value_or(0) != 0) {
      return strf("the {} run failed with exit code {}{}", side, run->exit_code.value_or(0),
                  run->exit_code == 127 ? " (command not found)" : "");
    }
    return strf("the {} run's status is '{}'", side, name_of(run->status));
  }
  return "";
}

bool has_failed(const Group& group) {
  return std::ranges::any_of(group, [](const Summary* run) { return is_failure(run->status); });
}

Check check_one(const PlannedCheck& planned, const GateRules& rules, double confidence,
                Asides& asides) {
  const std::vector<Group>& groups = planned.pairing->groups;
  Check check{planned.pairing->name, planned.metric};
  const std::optional<Trials> base_trials = pooled(groups[0], check.metric);
  const std::optional<Trials> other_trials = pooled(groups[1], check.metric);
  const Metric* base = base_trials ? &base_trials->metric : nullptr;
  const Metric* other = other_trials ? &other_trials->metric : nullptr;
  if (const Metric* known = base_trials ? base : other) {
    check.unit = known->unit;
    check.better = planned.better.value_or(known->better);
  }
  if (check.better == Better::neither) {
    throw Error("{0} is neither better higher nor lower. Say which, as in --on {0}:lower",
                check.metric);
  }
  if (base_trials) {
    check.base = base->value;
    check.trials[0] = static_cast<int>(base->values.size());
  }
  if (other_trials) {
    check.value = other->value;
    check.trials[1] = static_cast<int>(other->values.size());
  }
  const auto settle = [&](Verdict verdict, std::string reason) {
    check.verdict = verdict;
    check.reason = std::move(reason);
    return check;
  };
  if (const std::string problem = problem_with(groups[0], "base"); !problem.empty())
    return settle(Verdict::incomparable, problem);
  if (const std::string problem = problem_with(groups[1], "new"); !problem.empty())
    return settle(has_failed(groups[1]) ? Verdict::regression : Verdict::incomparable, problem);
  if (!base_trials || !other_trials) {
    return settle(Verdict::incomparable, base_trials
                                             ? why_missing(groups[1], check.metric, "new")
                                             : why_missing(groups[0], check.metric, "base"));
  }
  if (base->unit != other->unit) {
    check.value.reset();
    return settle(Verdict::incomparable,
                  strf("the units differ: {} and {}", base->unit, other->unit));
  }
  std::vector<Difference> obstacles = planned.differences;
  std::erase_if(obstacles, [&](const Difference& each) {
    return !prevents_comparing(each, check.metric, *base, rules);
  });
  if (!obstacles.empty()) {
    return settle(Verdict::incomparable,
                  strf("the sides differ in {}; --allow overlooks that", names_of(obstacles)));
  }
  const auto allows = [&](const char* what) { return is_in(what, rules.allowed); };
  if (std::ranges::any_of(groups, mixes_commands) && !allows("all") && !allows("commands")) {
    return settle(Verdict::incomparable,
                  "different commands share one name; give each its --name, or pool them with "
                  "--allow commands");
  }
  if (base->partial || other->partial)
    return settle(Verdict::incomparable, "a figure is partial, as it misses some of its run");
  if (!ratio_of_means(base->values, other->values)) {
    const auto [verdict, reason] = verdict_without_ratio(*base, *other, check.better, confidence);
    if (verdict == Verdict::inconclusive)
      check.trials_needed = 2 * std::max({check.trials[0], check.trials[1], kUsualTrials / 2});
    return settle(verdict, reason);
  }
  return judge(*base_trials, *other_trials, rules, confidence, check, asides);
}

}  // namespace wattmark
