#include "sets/ranking.hpp"

#include <cmath>
#include <map>
#include <set>

#include "analysis/distinctions.hpp"
#include "compare/differences.hpp"
#include "compare/normalise.hpp"
#include "meters/statistics.hpp"
#include "model/serving.hpp"
#include "model/strf.hpp"
#include "sets/conclusion.hpp"

namespace wattmark {
namespace {

/// For time and again for energy, which keeps the two together under 5%.
constexpr double kRiskOfFalseClaim = 0.02;

bool is_speed(const Metric* metric) {
  return metric != nullptr && metric->better != Better::neither &&
         (metric->role == MetricRole::time || metric->role == MetricRole::rate);
}

/// A metric over a setting's runs. With several runs, each one's mean is one value.
std::optional<Metric> over_runs(const Group& runs, const MetricOf& metric_of) {
  const std::optional<Trials> trials = pooled(runs, metric_of);
  if (!trials) return std::nullopt;
  Metric metric = trials->metric;
  if (trials->runs.size() == 1) return metric;
  metric.values.clear();
  if (metric.total) metric.total = 0;
  for (const Trials::Run& run : trials->runs) {
    const Metric own = metric_of(*run.summary).value_or(Metric());
    metric.values.push_back(own.value);
    if (metric.total) *metric.total += own.total.value_or(0);
  }
  metric.value = mean(metric.values);
  metric.interval = confidence_interval(metric.values);
  metric.uncertainty.reset();
  return metric;
}

std::optional<Metric> over_runs(const Group& runs, std::string_view name) {
  return over_runs(runs, [&](const Summary& run) { return trials_of(run, name); });
}

std::vector<double> power_limits_of(const Group& runs) {
  std::set<double> limits;
  for (const Summary* run : runs) {
    for (const GpuSummary& gpu : run->gpus) {
      const Metric* in_force = gpu.results[metric::kGpuPowerLimit];
      const double limit =
          in_force != nullptr ? in_force->value : gpu.facts.power_limit.value_or(Watts(0)).value;
      if (limit > 0) limits.insert(std::round(limit));
    }
  }
  return {limits.begin(), limits.end()};
}

std::string in_brief(const std::vector<std::string>& labels) {
  constexpr size_t kMostNamedSettings = 6;
  return labels.size() > kMostNamedSettings ? counted(labels.size(), "setting")
                                            : join(labels, "; ");
}

/// Such as with a GPU's sensor in one run, and only an estimate from CPU time in another.
bool measure_energy_differently(const Group& runs) {
  const auto sides = transformed(runs, [](const Summary* run) { return Group{run}; });
  return std::ranges::count(differences_in({"", sides}), kEnergySource, &Difference::name) > 0;
}

class Ranker {
 public:
  Ranker(const std::vector<Candidate>& candidates, double within, const std::string& speed_metric)
      : ranking_{.within = within} {
    for (const Candidate& candidate : candidates) {
      for (const Summary* run : candidate.runs) {
        if (run->status == Status::ok) good_runs_.push_back(run);
      }
    }
    choose_metrics(speed_metric);
    for (const Candidate& candidate : candidates)
      ranking_.settings.push_back(figures_of(candidate));
  }

  SettingRanking rank() && {
    sort_by_speed();
    choose();
    const SharedNoise time(values_of(&RankedSetting::speed), kRiskOfFalseClaim);
    const SharedNoise energy(values_of(&RankedSetting::energy), kRiskOfFalseClaim);
    ranking_.has_intervals = time.is_known();
    ranking_.has_clear_difference = time.any_differ() || energy.any_differ();
    const size_t chosen = ranking_.recommended.value_or(0);
    for (size_t i = 0; i < ranking_.settings.size() && time.is_known(); ++i) {
      ranking_.settings[i].is_tied = i != chosen && ranking_.settings[i].speed &&
                                     !time.differ(i, chosen) && !energy.differ(i, chosen);
    }
    ranking_.conclusion = conclusion_of(ranking_, time, energy);
    warn_of_wild_settings(time);
    add_warnings();
    return std::move(ranking_);
  }

 private:
  void choose_metrics(const std::string& asked) {
    const auto is_usable = [&](const std::string& name) {
      return std::ranges::any_of(good_runs_,
                                 [&](const Summary* run) { return is_speed(run->results[name]); });
    };
    const std::string headline = Pairing{.groups = {good_runs_}}.headline()[0];
    std::string& speed = ranking_.speed_metric;
    speed = is_usable(headline) ? headline : metric::kWallTime.name;
    if (is_usable(asked)) {
      speed = asked;
    } else if (!asked.empty() && !good_runs_.empty()) {
      ranking_.warnings.emplace_back(
          code::kNotRanked,
          strf("No trial has a time or a rate called {}, so the ranking is by {}.", asked, speed));
    }
    ranking_.energy_metric = metric::kEnergy.name;
    if (good_runs_.empty()) return;
    if (!is_fixed_work(*good_runs_[0], speed)) ranking_.energy_metric = "energy_for_same_work";
    if (good_runs_[0]->results[serving::kEnergyPerOutputToken] != nullptr) {
      ranking_.energy_metric = serving::kEnergyPerOutputToken;
      return;
    }
    const auto does_other_work = [&](const Summary* run) {
      return run->work && good_runs_[0]->work && run->work->amount != good_runs_[0]->work->amount;
    };
    if (!is_fixed_work(*good_runs_[0], speed) || std::ranges::none_of(good_runs_, does_other_work))
      return;
    if (speed == metric::kWallTime.name) speed = metric::kTimePerUnit.name;
    ranking_.energy_metric = metric::kEnergyPerUnit.name;
  }

  RankedSetting figures_of(const Candidate& candidate) {
    RankedSetting setting = candidate.setting;
    const Group& runs = candidate.runs;
    setting.power_limits = power_limits_of(runs);
    for (const Summary* run : runs) {
      setting.trials += run->trials.started;
      if (run->status != Status::ok) setting.status = run->status;
    }
    if (runs.empty()) setting.status = Status::skipped;
    if (setting.status != Status::ok) return setting;
    first_runs_.push_back(runs[0]);
    for (const auto& each : runs[0]->results.metrics) {
      if (std::optional<Metric> metric = over_runs(runs, each.first))
        setting.results.metrics.emplace_back(each.first, std::move(*metric));
    }
    setting.speed = over_runs(runs, ranking_.speed_metric);
    setting.energy = over_runs(runs, [&](const Summary& run) {
      if (ranking_.energy_metric == serving::kEnergyPerOutputToken)
        return trials_of(run, ranking_.energy_metric);
      return ranking_.energy_metric == metric::kEnergyPerUnit.name
                 ? trials_of(run, metric::kEnergyPerUnit)
                 : energy_for_same_work(run, ranking_.speed_metric);
    });
    if (!setting.speed || setting.speed->partial || !(setting.speed->value > 0)) {
      setting.failure = strf("it has no whole figure for {}", ranking_.speed_metric);
      setting.speed = setting.energy = std::nullopt;
    } else if (!setting.energy || setting.energy->partial || !(setting.energy->value > 0)) {
      setting.energy.reset();
      without_energy_.push_back(setting.label);
    }
    add_differences(varied_,
                    differences_in({setting.label, transformed(runs, [](const Summary* run) {
                                      return Group{run};
                                    })}));
    return setting;
  }

  void sort_by_speed() {
    const auto time_of = [](const RankedSetting& each) -> double {
      if (!each.speed) return INFINITY;
      return each.speed->better == Better::higher ? 1 / each.speed->value : each.speed->value;
    };
    std::vector<RankedSetting>& settings = ranking_.settings;
    std::ranges::stable_sort(settings, {}, [&](const RankedSetting& each) {
      return std::pair(time_of(each), each.energy ? each.energy->value : INFINITY);
    });
    if (settings.empty() || !settings[0].speed) return;
    ranking_.fastest = 0;
    for (RankedSetting& each : settings) each.slowness = time_of(each) / time_of(settings[0]);
  }

  /// Going from the fastest, each new low in energy is on the front.
  void choose() {
    double least = INFINITY;
    for (size_t i = 0; i < ranking_.settings.size(); ++i) {
      RankedSetting& setting = ranking_.settings[i];
      if (!setting.energy || setting.energy->value >= least) continue;
      least = setting.energy->value;
      setting.is_on_front = true;
      ranking_.least_energy = i;
      if (setting.slowness <= 1 + ranking_.within + 1e-12) ranking_.recommended = i;
    }
  }

  std::vector<std::vector<double>> values_of(std::optional<Metric> RankedSetting::*figure) const {
    return transformed(ranking_.settings, [&](const RankedSetting& each) {
      return (each.*figure).value_or(Metric()).values;
    });
  }

  void warn_of_wild_settings(const SharedNoise& time) {
    const auto labels =
        transformed(time.wild(), [&](size_t i) { return ranking_.settings[i].label; });
    if (labels.empty()) return;
    ranking_.warnings.emplace_back(
        code::kNoisy,
        strf(
            "The trials of these vary far more than the others', so their places are in doubt: {}.",
            in_brief(labels)),
        "If the first trial was slow, as with a cold cache, use --warmup 1.");
  }

  void add_warnings() {
    if (!without_energy_.empty()) {
      ranking_.warnings.emplace_back(
          code::kNotRanked,
          strf("These have no whole figure for energy, and are ranked by time alone: {}.",
               in_brief(without_energy_)));
    }
    if (measure_energy_differently(first_runs_)) {
      ranking_.warnings.emplace_back(code::kUnlikeEnergy,
                                     "The settings' energy comes from different sensors, so part "
                                     "of the difference is the method's.",
                                     "Check that each measured every GPU that it used.");
    }
    // The grid changes by the hour, and a benchmark's scratch files are anywhere.
    std::erase_if(varied_, [](const Difference& each) {
      return each.name == kCarbonBasis || is_in(each.name, BenchmarkTraits().incidental_parameters);
    });
    std::vector<std::string> varied;
    if (!varied_.empty()) varied.push_back(names_of(varied_));
    const auto varies = [&](auto fact_of) {
      return std::ranges::any_of(
          good_runs_, [&](const Summary* run) { return fact_of(*run) != fact_of(*good_runs_[0]); });
    };
    if (varies([](const Summary& run) { return run.host.name; })) varied.emplace_back("host");
    if (varies([](const Summary& run) { return run.provenance.git.value_or(GitState()).commit; }))
      varied.emplace_back("commit");
    if (varied.empty()) return;
    ranking_.warnings.emplace_back(
        code::kConditionsVaried,
        strf("More than the settings changed between trials ({}), which may decide the ranking.",
             join(varied, ", ")),
        "wattmark list shows each trial.");
  }

  SettingRanking ranking_;
  Group good_runs_;
  Group first_runs_;  ///< Of each setting that has figures.
  std::vector<std::string> without_energy_;
  std::vector<Difference> varied_;  ///< Between the trials of one setting.
};

}  // namespace

SettingRanking rank(const std::vector<Candidate>& candidates, double within,
                    const std::string& speed_metric) {
  return Ranker(candidates, within, speed_metric).rank();
}

void add_warnings_of_trials(const std::vector<Candidate>& candidates, SettingRanking& ranking) {
  Named<std::pair<Diagnostic, std::set<std::string>>> by_code;
  double estimated = 0;
  double energy = 0;
  for (const Candidate& candidate : candidates) {
    for (const Summary* run : candidate.runs) {
      if (run->status != Status::ok) continue;
      energy += run->results.value_or_zero(metric::kEnergy);
      estimated += run->results.value_or_zero(metric::kEnergy) * run->results.estimated_share();
      for (const DiagnosticKind& kind : {code::kServerElsewhere, code::kServerNotStarted}) {
        const Diagnostic* note = find(run->notes, kind);
        if (note != nullptr && find(ranking.notes, kind) == nullptr) ranking.notes.push_back(*note);
      }
      for (const Diagnostic& warning : run->warnings) {
        auto known =
            std::ranges::find(by_code, warning.code, [](const auto& each) { return each.first; });
        if (known == by_code.end()) {
          known = by_code.insert(known, {warning.code, {warning, {}}});
          known->second.first.fact.insert(0, candidate.setting.label + ": ");
        }
        known->second.second.insert(candidate.setting.label);
      }
    }
  }
  for (const auto& [code, found] : by_code) {
    Diagnostic& warning = ranking.warnings.emplace_back(found.first);
    if (found.second.size() > 1)
      (warning.remedy.empty() ? warning.fact : warning.remedy) +=
          strf(" ({} settings like this)", found.second.size());
  }
  if (estimated <= 0) return;
  ranking.notes.emplace_back(
      code::kCpuEstimated,
      estimated >= energy ? "Energy is a rough estimate from CPU time, with no sensor."
                          : strf("{} of the energy is estimated, and the rest is from sensors.",
                                 share_in_words(estimated / energy)));
}

std::optional<SettingRanking> rank_like_runs(const std::vector<Summary>& runs) {
  constexpr size_t kFewestSettings = 3;
  constexpr size_t kMostLikeSettings = 1000;
  const auto likeness = [](const Summary& run) {
    return std::tuple(run.name, run.host.name, run.provenance.git.value_or(GitState()).commit);
  };
  Group finished;
  for (const Summary& run : runs) {
    if (likeness(run) != likeness(runs[0])) return std::nullopt;
    if (run.status <= Status::timeout) finished.push_back(&run);
  }
  const std::vector<std::string> labels = what_differs(finished, DifferIn::settings);
  std::map<std::string, Candidate> by_label;
  for (size_t i = 0; i < finished.size(); ++i) {
    Candidate& candidate = by_label[labels[i]];
    candidate.setting.label = labels[i].empty() ? finished[i]->name : labels[i];
    candidate.setting.parameters = {{"setting", candidate.setting.label}};
    candidate.runs.push_back(finished[i]);
  }
  if (by_label.size() < kFewestSettings || by_label.size() > kMostLikeSettings) return std::nullopt;
  SettingRanking ranking =
      rank(transformed(by_label, [](const auto& each) { return each.second; }), SweepPlan().within);
  // Nobody asked for a ranking, so a doubtful one is left unsaid.
  if (find(ranking.warnings, code::kUnlikeEnergy) != nullptr) return std::nullopt;
  ranking.notes.push_back(Diagnostic(code::kUnlikeParameters,
                                     "The ranking holds only if each setting does the same work.")
                              .as(Severity::note));
  return ranking;
}

}  // namespace wattmark
