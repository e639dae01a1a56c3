#include "compare/matching.hpp"

#include <map>
#include <set>
#include <tuple>

#include "analysis/set_totals.hpp"
#include "compare/side_ranking.hpp"
#include "meters/statistics.hpp"
#include "model/strf.hpp"

namespace wattmark {
namespace {

const Summary& any_run(const Pairing& pairing) {
  for (const Group& group : pairing.groups) {
    if (!group.empty()) return *group[0];
  }
  throw std::logic_error("a pairing has no run");
}

/// Whether they are other tools' outputs that name different tests, such as two NCCL collectives.
bool are_different_tests(const std::vector<Pairing>& pairings) {
  return std::ranges::all_of(pairings, [](const Pairing& pairing) {
    const Summary& run = any_run(pairing);
    return run.origin && run.name == run.benchmark;
  });
}

using RunIdentity = std::tuple<double, std::string_view, std::string_view, std::vector<double>>;

/// An imported run may have no time and no host, so its figures count too. Carbon does not, since
/// `carbon fill` may have changed it in one copy.
RunIdentity identity_of(const Summary& run) {
  std::vector<double> figures;
  for (const auto& [name, metric] : run.results.metrics) {
    if (!metric.is_built_in || name == metric::kWallTime.name || name == metric::kEnergy.name) {
      figures.push_back(metric.value);
      append(figures, metric.values);
    }
  }
  return {run.unix_start.value, run.host.name, run.name, std::move(figures)};
}

/// Moves the runs of several pairings into the first, if no side is in two of them.
void merge(const std::vector<Pairing*>& parts) {
  if (parts.size() < 2) return;
  for (size_t side = 0; side < parts[0]->groups.size(); ++side) {
    const auto has_it = [&](const Pairing* part) { return !part->groups[side].empty(); };
    if (std::ranges::count_if(parts, has_it) > 1) return;
  }
  for (size_t i = 1; i < parts.size(); ++i) {
    for (size_t side = 0; side < parts[0]->groups.size(); ++side) {
      if (!parts[i]->groups[side].empty()) parts[0]->groups[side] = parts[i]->groups[side];
    }
    parts[0]->copies += parts[i]->copies;
    parts[i]->groups.clear();
  }
}

}  // namespace

bool Pairing::is_on_all_sides() const {
  return std::ranges::none_of(groups, [](const Group& each) { return each.empty(); });
}

std::vector<std::string> Pairing::headline() const {
  for (const Group& group : groups) {
    for (const Summary* run : group) {
      if (!run->headline.empty()) return run->headline;
      if (has_valid_trials(*run)) return {std::string(metric::kWallTime.name)};
    }
  }
  return {std::string(metric::kWallTime.name)};
}

std::vector<Pairing> pair_up(const std::vector<Side>& sides) {
  std::vector<Pairing> pairings;
  std::map<std::string_view, size_t> positions;
  for (size_t side = 0; side < sides.size(); ++side) {
    std::set<RunIdentity> seen;
    for (const Summary& run : sides[side].runs) {
      if (run.status == Status::skipped) continue;
      const auto [position, is_new] = positions.emplace(run.name, pairings.size());
      if (is_new) pairings.push_back({run.name, std::vector<Group>(sides.size())});
      Pairing& pairing = pairings[position->second];
      if (seen.insert(identity_of(run)).second) {
        pairing.groups[side].push_back(&run);
      } else {
        ++pairing.copies;
      }
    }
  }
  const auto drop_empty = [&] {
    std::erase_if(pairings, [](const Pairing& pairing) { return pairing.groups.empty(); });
  };
  auto all = transformed(pairings, [](Pairing& pairing) { return &pairing; });
  if (!are_different_tests(pairings)) merge(all);
  drop_empty();

  std::map<std::string, std::vector<Pairing*>> by_kind;
  for (Pairing& pairing : pairings) {
    const std::string& kind = any_run(pairing).benchmark;
    if (!kind.empty() && !pairing.is_on_all_sides()) by_kind[kind].push_back(&pairing);
  }
  for (const auto& [kind, parts] : by_kind) merge(parts);
  drop_empty();
  return pairings;
}

bool has_valid_trials(const Summary& run) {
  return run.status == Status::ok || (run.status == Status::failed && run.benchmark.empty() &&
                                      run.trials.failed < run.trials.started && !run.origin);
}

bool mixes_commands(const Group& group) {
  return std::ranges::any_of(group, [&](const Summary* run) {
    return run->benchmark.empty() && run->command != group[0]->command;
  });
}

std::optional<Metric> trials_of(const Summary& run, std::string_view name) {
  const Metric* found = run.results[name];
  if (found == nullptr) return std::nullopt;
  Metric metric = *found;
  if (metric.values.empty()) metric.values = {metric.value};
  return metric;
}

std::optional<Trials> pooled(const Group& group, const MetricOf& metric_of) {
  Trials trials;
  Metric& all = trials.metric;
  bool lacks_some = false;
  for (const Summary* run : group) {
    if (!has_valid_trials(*run)) continue;
    std::optional<Metric> metric = metric_of(*run);
    if (!metric || (!trials.runs.empty() && metric->unit != all.unit)) {
      lacks_some = true;
      continue;
    }
    trials.runs.push_back({run, metric->values.size()});
    if (trials.runs.size() == 1) {
      all = std::move(*metric);
    } else {
      append(all.values, metric->values);
      all.partial = all.partial || metric->partial;
      all.source = std::max(all.source, metric->source);
    }
  }
  if (trials.runs.empty()) return std::nullopt;
  all.partial = all.partial || lacks_some;
  all.value = mean(all.values);
  return trials;
}

std::optional<Trials> pooled(const Group& group, std::string_view name) {
  return pooled(group, [&](const Summary& run) { return trials_of(run, name); });
}

Diagnostics warnings_of(const std::vector<Side>& sides, bool with_noise) {
  Diagnostics warnings;
  std::map<std::string, size_t> counts;
  std::vector<size_t> counted_warnings;
  for (const Side& side : sides) {
    for (const Diagnostic& warning : side.warnings)
      warnings.emplace_back(warning).fact.insert(0, side.label + ": ");
    const bool has_many_hosts = !are_of_one_host(side.runs);
    for (const Summary& run : side.runs) {
      const std::string place = strf("{}{}{}: ", side.label, side.is_set ? ", " + run.name : "",
                                     has_many_hosts ? " on " + run.host.name : "");
      for (const Diagnostic& warning : run.warnings) {
        // A comparison shows these as its intervals and its count of crashes.
        const bool is_shown_otherwise = warning.is(code::kNoisy) || warning.is(code::kTrialsFailed);
        if ((is_shown_otherwise && !with_noise) || counts[warning.code]++ > 0) continue;
        counted_warnings.push_back(warnings.size());
        warnings.emplace_back(warning).fact.insert(0, place);
      }
    }
    if (sides.size() > kMostSidesApart && &side != &sides.back()) continue;
    for (const size_t i : std::exchange(counted_warnings, {})) {
      Diagnostic& warning = warnings[i];
      if (counts[warning.code] > 1)
        (warning.remedy.empty() ? warning.fact : warning.remedy) +=
            strf(" ({} like this)", counts[warning.code]);
    }
    counts.clear();
  }
  return warnings;
}

Diagnostics notes_on_runs(const std::vector<Pairing>& pairings) {
  size_t copies = 0;
  bool has_single_runs = false;
  for (const Pairing& pairing : pairings) {
    copies += pairing.copies;
    const auto is_one_run_of_several_trials = [&](const Group& group) {
      const Metric* headline =
          group.size() == 1 ? group[0]->results[pairing.headline()[0]] : nullptr;
      return headline != nullptr && headline->values.size() > 1;
    };
    has_single_runs = has_single_runs ||
                      (is_one_run_of_several_trials(pairing.groups[0]) &&
                       std::ranges::count_if(pairing.groups, is_one_run_of_several_trials) > 1);
  }
  Diagnostics notes;
  if (copies > 0)
    notes.emplace_back(code::kRunCopied, strf("A copy of a run counts once: {} left out.", copies));
  if (has_single_runs) {
    notes.emplace_back(
        code::kSingleRun,
        "With one run a side, the interval leaves out how the machine varies between runs.",
        "Give each side three or more, made at different times.");
  }
  return notes;
}

Diagnostics notes_on_energy(const std::vector<Side>& sides) {
  std::vector<std::string> wholly;
  std::vector<std::string> partly;
  for (const Side& side : sides) {
    double all = 0;
    double estimated = 0;
    bool has_sensor = false;
    bool has_estimate = false;
    for (const Summary& run : side.runs) {
      const Metric* energy = run.results[metric::kEnergy];
      if (energy == nullptr) continue;
      const double share = run.results.estimated_share();
      all += energy->total.value_or(energy->value);
      estimated += energy->total.value_or(energy->value) * share;
      has_sensor = has_sensor || share < 1;
      has_estimate = has_estimate || share > 0;
    }
    if (has_estimate && !has_sensor) wholly.push_back(side.label);
    if (has_sensor && estimated > 0)
      partly.push_back(strf("{} in {}", share_in_words(estimated / all), side.label));
  }
  const auto in_brief = [&](const std::vector<std::string>& labels) {
    return labels.size() > 2 && labels.size() == sides.size() ? strf("all {}", sides.size())
                                                              : some_of(labels);
  };
  std::vector<std::string> sentences;
  if (!wholly.empty()) {
    sentences.push_back(strf("Energy is a rough estimate from CPU time, with no sensor, in {}.",
                             wholly.size() == 2 ? join(wholly, " and ") : in_brief(wholly)));
  }
  if (!partly.empty()) {
    sentences.push_back(strf("Part of the energy is estimated, and the rest is from sensors: {}.",
                             some_of(partly)));
  }
  if (sentences.empty()) return {};
  return {{code::kCpuEstimated, join(sentences, " ")}};
}

}  // namespace wattmark
