#include "compare/gate.hpp"

#include <map>
#include <set>

#include "compare/by_host.hpp"
#include "compare/differences.hpp"
#include "compare/gate_check.hpp"
#include "compare/wording.hpp"
#include "model/serving.hpp"
#include "model/strf.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

/// Stands for the metric in the check of a benchmark that failed and so has none.
constexpr const char* kStatusCheck = "status";

struct RequestedMetric {
  std::string text;
  std::optional<Better> better;
  bool is_found = false;

  explicit RequestedMetric(const std::string& given) : text(given) {
    for (const auto& [end, direction] :
         {std::pair(":higher", Better::higher), {":lower", Better::lower}}) {
      if (!given.ends_with(end)) continue;
      text.resize(given.rfind(':'));
      better = direction;
    }
  }
};

bool has_metric(const Pairing& pairing, const std::string& metric) {
  if (is_in(metric, pairing.headline())) return true;
  return std::ranges::any_of(pairing.groups, [&](const Group& group) {
    return std::ranges::any_of(group, [&](const Summary* run) {
      return run->results[metric] != nullptr || find(run->results.absent, metric) != nullptr;
    });
  });
}

std::vector<std::string> metrics_of(const std::vector<Side>& sides) {
  std::vector<std::string> names;
  for (const Summary& run : sides[0].runs) {
    for (const auto& [name, metric] : run.results.metrics) names.push_back(name);
  }
  return names;
}

/// Each goes by its metric's name, and by its benchmark's too if the name alone is ambiguous.
void add_checks(const std::vector<Check>& checks, GateResult& result) {
  std::map<std::string_view, int> uses;
  for (const Check& check : checks) uses[check.metric] += check.host.empty() ? 1 : 0;
  for (const Check& check : checks) {
    const bool is_unique = check.metric != kStatusCheck && uses[check.metric] == 1;
    const std::string name = is_unique ? check.metric : check.benchmark + '/' + check.metric;
    result.checks.emplace_back(check.host.empty() ? name : name + " on " + check.host, check);
  }
}

/// A command's own metrics are what its user cares about, so a pass must not be silent on them.
void add_not_judged(const std::vector<Pairing>& pairings, const std::vector<PlannedCheck>& plan,
                    const GateRules& rules, GateResult& result) {
  constexpr size_t kMostShown = 12;
  std::set<std::pair<const Pairing*, std::string_view>> judged;
  for (const PlannedCheck& each : plan) judged.emplace(each.pairing, each.metric);
  std::vector<std::string> names;
  for (const Pairing& pairing : pairings) {
    if (!pairing.is_on_all_sides() || !pairing.groups[0][0]->benchmark.empty()) continue;
    for (const auto& [name, metric] : pairing.groups[0][0]->results.metrics) {
      if (metric.is_built_in || metric.better == Better::neither ||
          judged.contains({&pairing, name}) || names.size() == kMostShown)
        continue;
      Asides ignored;
      names.push_back(pairings.size() > 1 ? pairing.name + '/' + name : name);
      result.not_judged.emplace_back(
          names.back(), check_one({&pairing, name}, rules, result.confidence, ignored));
    }
  }
  if (names.empty()) return;
  result.notes.push_back(
      {code::kNotJudged,
       strf("{} {} not judged.", join(names, ", "), names.size() == 1 ? "was" : "were"),
       strf("To judge {}, add {}--on {}.", names.size() == 1 ? "it" : "them",
            rules.on.empty() ? "--on wall_time " : "", join(names, " --on "))});
}

void conclude(GateResult& result) {
  result.verdict = result.checks.empty() ? Verdict::incomparable : Verdict::pass;
  result.reason = result.checks.empty()
                      ? "there is nothing to compare"
                      : strf("a loss of {:g}% is ruled out", result.threshold * 100);
  if (!result.checks.empty() && !result.not_judged.empty()) {
    result.reason +=
        " in " +
        join(transformed(result.checks, [](const auto& each) { return each.first; }), ", ");
  }
  bool needs_too_many = false;
  for (const auto& [name, check] : result.checks) {
    if (check.verdict > result.verdict) {
      result.verdict = check.verdict;
      result.reason = strf("{}: {}", name, check.reason);
    }
    result.trials_needed = std::max(result.trials_needed, check.trials_needed);
    result.runs_needed = std::max(result.runs_needed, check.runs_needed);
    needs_too_many =
        needs_too_many || (check.verdict == Verdict::inconclusive && !check.trials_needed);
  }
  if (result.verdict != Verdict::inconclusive || needs_too_many)
    result.trials_needed = result.runs_needed = std::nullopt;
  if (result.verdict != Verdict::inconclusive) return;
  if (result.runs_needed) {
    result.reason += strf(". Runs differ from each other, so about {} runs a side would settle it",
                          *result.runs_needed);
  } else if (result.trials_needed) {
    result.reason += strf(". About {} trials a side would settle it", *result.trials_needed);
  } else {
    result.reason +=
        strf(". It would take over {} trials a side; move the threshold or quieten the machine",
             kMostTrialsAdvised);
  }
}

}  // namespace

GateResult gate(const std::vector<Side>& sides, const GateRules& rules) {
  GateResult result{.labels = {sides[0].label, sides[1].label},
                    .threshold = rules.threshold,
                    .warnings = warnings_of(sides),
                    .order = rules.order};
  std::vector<RequestedMetric> requested(rules.on.begin(), rules.on.end());
  const std::vector<Pairing> pairings = pair_up(sides);
  std::vector<PlannedCheck> plan;
  std::vector<Check> checks;
  for (const Pairing& pairing : pairings) {
    const std::vector<Difference> differences = differences_in(pairing);
    add_differences(result.differences, differences);
    std::set<std::string> names;
    const auto add = [&](const std::string& metric, std::optional<Better> better) {
      if (names.insert(metric).second) plan.push_back({&pairing, metric, better, differences});
    };
    if (pairing.groups[0].empty()) {
      result.notes.push_back(
          {code::kUnmatched, strf("{} is new, so nothing holds it back.", pairing.name)});
    } else if (requested.empty()) {
      for (const std::string& metric : pairing.headline()) add(metric, std::nullopt);
    }
    for (RequestedMetric& each : requested) {
      const std::string prefix = pairing.name + '/';
      const std::string metric =
          each.text.substr(each.text.starts_with(prefix) ? prefix.size() : 0);
      if (pairing.groups[0].empty() || !has_metric(pairing, metric)) continue;
      each.is_found = true;
      add(metric, each.better);
    }
    // A server that turns requests away, or cuts replies short, looks quicker.
    const auto has_warning = [&](const DiagnosticKind& kind) {
      return !names.empty() && std::ranges::any_of(pairing.groups[1], [&](const Summary* run) {
        return find(run->warnings, kind) != nullptr;
      });
    };
    if (has_warning(code::kRequestsFailed))
      add(std::string(serving::kRequestsFailed.name), Better::lower);
    if (has_warning(code::kShortReplies))
      add(std::string(serving::kTotalOutputTokens.name), Better::higher);
    if (names.empty() && has_failed(pairing.groups[1])) {
      checks.push_back({pairing.name, kStatusCheck, "", Better::lower, Verdict::regression,
                        problem_with(pairing.groups[1], "new")});
    }
  }
  const auto is_about_energy = [](const PlannedCheck& each) {
    const std::optional<Trials> base = pooled(each.pairing->groups[0], each.metric);
    return base && depends_on_cpu_energy(base->metric);
  };
  if (std::ranges::any_of(plan, is_about_energy)) {
    const Diagnostics notes = notes_on_energy(sides);
    result.notes.insert(result.notes.begin(), notes.begin(), notes.end());
  }
  const auto is_about_gpu_energy = [](const PlannedCheck& each) {
    const std::optional<Trials> base = pooled(each.pairing->groups[0], each.metric);
    return base &&
           (base->metric.role == MetricRole::gpu_energy || base->metric.role == MetricRole::power);
  };
  if (std::ranges::none_of(plan, is_about_energy) &&
      std::ranges::none_of(plan, is_about_gpu_energy))
    std::erase_if(result.warnings, [](const Diagnostic& each) { return each.is(code::kTooShort); });
  result.confidence = 1 - rules.risk / static_cast<double>(std::max<size_t>(plan.size(), 1));
  for (const PlannedCheck& planned : plan) {
    Asides asides;
    checks.push_back(check_one(planned, rules, result.confidence, asides));
    append(checks, asides.hosts);
    append(result.notes, asides.notes);
  }
  append(result.notes, notes_on_runs(pairings));
  add_not_judged(pairings, plan, rules, result);
  for (const RequestedMetric& each : requested) {
    if (each.is_found) continue;
    const std::string hint = suggestion(each.text, metrics_of(sides));
    checks.push_back({.metric = each.text,
                      .reason = "no run has this metric" + (hint.empty() ? "" : '.' + hint)});
  }
  for (const Side& side : sides) {
    for (const Diagnostic& warning : side.warnings) {
      if (warning.is(code::kRunUnreadable))
        checks.push_back(
            {side.label, "runs", "", Better::lower, Verdict::incomparable, "a run cannot be read"});
      if (warning.is(code::kNodeMissing) && &side == &sides[1])
        checks.push_back({side.label, "nodes", "", Better::lower, Verdict::incomparable,
                          "there are no results from " + some_of(warning.subjects)});
    }
  }
  for (const std::string& allowed : rules.allowed) {
    std::vector<std::string> known{"all", "hardware", "parameters", "commands"};
    for (const Difference& difference : result.differences)
      known.push_back(lower_case(difference.name));
    if (is_in(lower_case(allowed), known)) continue;
    result.notes.push_back({code::kNothingAllowed, strf("--allow {} matches no difference.{}",
                                                        allowed, suggestion(allowed, known))});
  }
  add_checks(checks, result);
  conclude(result);
  return result;
}

}  // namespace wattmark
