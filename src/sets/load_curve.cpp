#include "sets/load_curve.hpp"

#include <cmath>

#include "model/serving.hpp"
#include "model/strf.hpp"
#include "present/quantities.hpp"
#include "text/numbers.hpp"

namespace wattmark {
namespace {

std::vector<std::string> what_was_missed(const Group& runs) {
  std::vector<std::string> missed;
  for (const Summary* run : runs) {
    for (const Diagnostic& warning : run->warnings) {
      if (warning.is(code::kLimitsMissed)) append(missed, warning.subjects);
      const std::string* ignores_eos = find(run->parameters, "ignore_eos");
      const bool is_cut =
          warning.is(code::kShortReplies) && ignores_eos != nullptr && *ignores_eos == "true";
      // At a rate, a load that never became steady may be far more than the server can hold.
      const bool is_untried =
          warning.is(code::kNoSteadyPart) && find(run->parameters, "rate") != nullptr;
      if (warning.is(code::kRequestsFailed) || warning.is(code::kQueueGrew) || is_cut || is_untried)
        missed.push_back(warning.code);
    }
  }
  std::ranges::sort(missed);
  missed.erase(std::unique(missed.begin(), missed.end()), missed.end());
  return missed;
}

std::optional<LoadCurve> curve_of(const std::vector<Candidate>& candidates) {
  LoadCurve curve;
  for (const Candidate& candidate : candidates) {
    for (const char* name : {"concurrency", "rate"}) {
      if (find(candidate.setting.parameters, name) != nullptr) curve.parameter = name;
    }
    for (const Summary* run : candidate.runs) {
      if (run->status != Status::ok) continue;
      if (curve.parameter.empty() || !run->tool || run->tool->name != "wattmark-serve")
        return std::nullopt;
      for (const auto& [parameter, kind] :
           {std::pair("ttft_limit", serving::kTtftP99), {"tpot_limit", serving::kTpotP99}}) {
        if (const std::string* limit = find(run->parameters, parameter))
          curve.limits.emplace_back(kind.name, parse_number(*limit).value_or(0));
      }
      return curve;
    }
  }
  return std::nullopt;
}

std::string figures_in_words(const RankedSetting& setting) {
  const auto figure = [&](const MetricKind& kind) { return brief(setting.results[kind.name]); };
  return strf("{}{}, with {} to the first token and {} for each later one, at p99",
              figure(serving::kOutputThroughput),
              setting.energy ? " at " + brief(&*setting.energy) : "", figure(serving::kTtftP99),
              figure(serving::kTpotP99));
}

std::string load_conclusion(const SettingRanking& ranking, const LoadCurve& curve) {
  const std::vector<RankedSetting>& settings = ranking.settings;
  if (curve.limits.empty()) {
    return strf(
        "{} gave the most: {}. Set ttft_limit or tpot_limit to find the highest load that meets "
        "them.",
        settings[0].label, figures_in_words(settings[0]));
  }
  if (!curve.highest) return strf("No load met the limits. Try a lower {}.", curve.parameter);
  const RankedSetting& best = settings[*curve.highest];
  std::string text =
      strf("{} is the highest load that meets the limits: {}.", best.label, figures_in_words(best));
  if (settings[curve.order.back()].load == best.load)
    text += " It is the highest that was tried, so the server may take more.";
  const auto is_lower_and_missed = [&](const RankedSetting& each) {
    return each.load < best.load && !each.missed.empty();
  };
  if (best.parameters.size() == 1 && std::ranges::any_of(settings, is_lower_and_missed))
    text += " A lower load missed them, so do not count on it without more trials.";
  return text;
}

}  // namespace

void judge_loads(const std::vector<Candidate>& candidates, SettingRanking& ranking) {
  ranking.load = curve_of(candidates);
  if (!ranking.load) return;
  LoadCurve& curve = *ranking.load;
  std::vector<RankedSetting>& settings = ranking.settings;
  for (RankedSetting& setting : settings) {
    curve.order.push_back(curve.order.size());
    setting.load = parse_number(*find(setting.parameters, curve.parameter)).value_or(0);
    setting.is_tied = false;
    const auto own = std::ranges::find(candidates, setting.label,
                                       [](const Candidate& each) { return each.setting.label; });
    setting.missed = what_was_missed(own->runs);
  }
  // Among settings of one load, the one with the least energy comes last, and so is chosen.
  std::ranges::stable_sort(curve.order, {}, [&](size_t i) {
    const RankedSetting& each = settings[i];
    return std::tuple(each.load, each.energy ? -each.energy->value : -HUGE_VAL, -each.slowness);
  });
  for (const size_t i : curve.order) {
    if (!curve.limits.empty() && settings[i].speed && settings[i].missed.empty()) curve.highest = i;
  }
  ranking.recommended = curve.highest;
  if (ranking.fastest) ranking.conclusion = load_conclusion(ranking, curve);
  // The table has these, for each setting.
  std::erase_if(ranking.warnings, [](const Diagnostic& each) {
    return each.is(code::kLimitsMissed) || each.is(code::kQueueGrew);
  });
}

}  // namespace wattmark
