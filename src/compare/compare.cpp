#include "compare/compare.hpp"

#include <cmath>
#include <set>

#include "analysis/distinctions.hpp"
#include "compare/by_host.hpp"
#include "compare/differences.hpp"
#include "compare/normalise.hpp"
#include "compare/side_ranking.hpp"
#include "compare/wording.hpp"
#include "meters/statistics.hpp"
#include "model/strf.hpp"

namespace wattmark {
namespace {

constexpr double kConfidence = 0.95;
constexpr size_t kMostNamed = 6;

using Ratios = std::vector<std::optional<Ratio>>;

struct Compared {
  ComparedMetric metric;
  Ratios ratios;
  Aspect aspect = Aspect::level;
  std::string name;
  std::string_view subject;  ///< What a time has become, on another basis.
  Diagnostics notes;
  size_t paired_hosts = 0;
  std::vector<HostChange> hosts;
};

SideResult side_result_of(const Ratio& ratio, Aspect aspect, SideResult outcome = {}) {
  outcome.ratio = ratio.value();
  outcome.interval = ratio.interval(kConfidence);
  outcome.words = finding_in_words(outcome, aspect);
  return outcome;
}

/// Lists the hosts that changed enough to matter. One that has no interval is listed too.
void add_host_changes(const std::vector<HostEstimate>& hosts, size_t side, Compared& compared) {
  constexpr double kLeastChange = 0.05;
  compared.paired_hosts = std::max(compared.paired_hosts, hosts.size());
  std::vector<HostChange> changes;
  for (const auto& [host, estimate] : hosts) {
    const Ratio ratio = estimate.ratio.value_or(Ratio());
    SideResult result{
        .value = estimate.means[1],
        .values = std::vector<double>(estimate.observations[1]),
        .ratio = ratio.value(),
        .interval = ratio.interval(1 - (1 - kConfidence) / static_cast<double>(hosts.size()))};
    if (std::abs(ratio.value() - 1) < kLeastChange) continue;
    result.words = change_in_words(ratio.value(), compared.aspect);
    if (!is_clear(result.interval)) result.words += ", which may be noise";
    changes.push_back({host, compared.name, side, result});
  }
  std::ranges::sort(changes, {}, [&](const HostChange& each) {
    return each.result.ratio.value_or(1) * (compared.metric.better == Better::lower ? -1 : 1);
  });
  append(compared.hosts, changes);
}

/// Where one side's figure is zero, as time throttled often is, there is no ratio.
std::string without_ratio(const Metric& base, const Metric& other) {
  if (base.value == other.value) return "the same";
  if (base.value == 0 && other.value > 0) return "some, against none";
  if (base.value > 0 && other.value == 0) return "none, against some";
  return "no ratio, as a figure is not positive";
}

Compared compare_metric(const Pairing& pairing, const std::vector<std::string>& labels,
                        std::string_view name, const MetricOf& metric_of) {
  Compared compared{.ratios = Ratios(pairing.groups.size()), .name = std::string(name)};
  std::optional<Trials> base;
  for (size_t side = 0; side < pairing.groups.size(); ++side) {
    const std::optional<Trials> trials = pooled(pairing.groups[side], metric_of);
    if (side == 0) base = trials;
    SideResult& outcome = compared.metric.sides.emplace_back(SideResult{.words = "no figure"});
    if (!trials) continue;
    const Metric& metric = trials->metric;
    if (side == 0 || (!base && compared.metric.unit.empty())) {
      compared.metric.unit = metric.unit;
      compared.metric.better = metric.better;
      compared.aspect = aspect_of(metric);
    }
    if (metric.unit != compared.metric.unit) {
      outcome.words = strf("in another unit, {}", metric.unit);
      continue;
    }
    outcome = {metric.value, metric.values, metric.partial};
    if (side == 0) {
      outcome.ratio = 1;
    } else if (!base) {
      outcome.words = "no reference";
    } else if (base->metric.partial || metric.partial) {
      outcome.words = "no ratio, as a figure is partial";
    } else {
      const std::vector<HostEstimate> hosts = estimates_by_host(*base, *trials);
      const Estimate estimate = estimate_over_hosts(*base, *trials, hosts);
      if (!estimate.ratio) {
        outcome.words = without_ratio(base->metric, metric);
        continue;
      }
      add_host_changes(hosts, side, compared);
      compared.ratios[side] = estimate.ratio;
      if (side == 1) compared.metric.sides[0].value = estimate.means[0];
      outcome.value = estimate.means[1];
      outcome = side_result_of(*estimate.ratio, compared.aspect, outcome);
      if (const auto note = note_on_odd_trials(estimate, compared.name, {&*base, &*trials},
                                               {labels[0], labels[side]}))
        compared.notes.push_back(*note);
    }
  }
  return compared;
}

std::vector<Crashes> crashes_in(const Pairing& pairing) {
  std::vector<Crashes> sides;
  for (const Group& group : pairing.groups) {
    Crashes& own = sides.emplace_back();
    for (const Summary* run : group) {
      const int failed = std::max(run->trials.failed, run->status == Status::failed ? 1 : 0);
      own.crashed += failed;
      own.trials += std::max(run->trials.started, failed);
    }
    const Crashes& base = sides[0];
    if (sides.size() == 1 || own.trials <= 0 || base.trials <= 0) continue;
    own.p_value = fisher_test(base.crashed, base.trials, own.crashed, own.trials);
    const bool is_more = 1.0 * own.crashed * base.trials > 1.0 * base.crashed * own.trials;
    own.words = is_more ? "crashes more often" : "crashes less often";
    if (*own.p_value > 1 - kConfidence) own.words = "no clear difference";
    if (own.crashed + base.crashed == 0) own.words = "none crashed";
  }
  return sides;
}

/// Every metric of the pairing's runs, with one example of each. The headline metrics come first.
Named<const Metric*> metrics_in(const Pairing& pairing, const std::vector<std::string>& headline) {
  Named<const Metric*> metrics;
  std::set<std::string_view> seen{metric::kMonitorCpuTime.name};
  for (const Group& group : pairing.groups) {
    for (const Summary* run : group) {
      for (const auto& [name, metric] : run->results.metrics) {
        if (seen.insert(name).second) metrics.emplace_back(name, &metric);
      }
    }
  }
  std::stable_partition(metrics.begin(), metrics.end(),
                        [&](const auto& entry) { return is_in(entry.first, headline); });
  return metrics;
}

/// A benchmark's metrics come from the same trials, so their errors are taken to add up.
std::optional<Ratio> speed_of(const std::vector<Compared>& headline, size_t side) {
  if (headline.empty()) return std::nullopt;
  Ratio speed{.error = 0, .freedom = 1e9};
  const auto count = static_cast<double>(headline.size());
  for (const Compared& each : headline) {
    const std::optional<Ratio>& ratio = each.ratios[side];
    if (!ratio) return std::nullopt;
    speed.logarithm += ratio->logarithm / (each.metric.better == Better::lower ? -count : count);
    speed.error = speed.error && ratio->error ? std::optional(*speed.error + *ratio->error / count)
                                              : std::nullopt;
    speed.freedom = std::min(speed.freedom, ratio->freedom);
  }
  return speed;
}

class Comparer {
 public:
  Comparer(const std::vector<Side>& sides, Basis basis)
      : result{.basis = basis, .warnings = warnings_of(sides), .notes = notes_on_energy(sides)},
        speeds_(sides.size()) {
    for (const Side& side : sides) result.labels.push_back(side.label);
  }

  void add(const Pairing& pairing) {
    ComparedBenchmark& benchmark = result.benchmarks.emplace_back(
        ComparedBenchmark{pairing.name, pairing.headline(), {}, {}, crashes_in(pairing)});
    const std::vector<std::string>& names = benchmark.headline;
    std::vector<Compared> headline;
    const bool is_command = pairing.groups[0][0]->benchmark.empty();
    for (const auto& entry : metrics_in(pairing, names)) {
      const std::string& name = entry.first;
      const Metric& example = *entry.second;
      const bool is_headline = is_in(name, names);
      const bool is_own = !example.is_built_in && example.better != Better::neither;
      const bool is_speed =
          is_headline || (is_own && (is_command || aspect_of(example) <= Aspect::rate));
      const bool is_changed = is_changed_by(result.basis, name, example, is_speed);
      Compared compared = compare_metric(pairing, result.labels, name, [&](const Summary& run) {
        return is_changed ? normalised(run, name, result.basis) : trials_of(run, name);
      });
      const std::vector<SideResult>& sides = compared.metric.sides;
      const auto has_some = [](const SideResult& each) { return each.value > 0.0; };
      const auto has_ratio = [](const std::optional<Ratio>& each) { return each.has_value(); };
      if (is_changed && std::ranges::any_of(compared.ratios, has_ratio)) has_normalised = true;

      compared.metric.is_key =
          is_headline || example.role == MetricRole::efficiency || (is_own && is_command) ||
          name == metric::kGpuPowerMean.name || name == metric::kEnergy.name ||
          name == metric_of(pairing.groups[0][0]->costing.charged_on()).name ||
          (name == metric::kCarbon.name && is_fixed_work(*pairing.groups[0][0], names[0])) ||
          (name == metric::kGpuThrottledTime.name && std::ranges::any_of(sides, has_some));
      benchmark.metrics.emplace_back(name, compared.metric);
      if (compared.metric.is_key) add_odd_trials(pairing, compared.notes);
      if (is_changed && example.role == MetricRole::time)
        compared.subject = name_of_time_on(result.basis);
      if (is_headline || (is_own && is_command)) append(benchmark.hosts, compared.hosts);
      benchmark.paired_hosts = std::max(benchmark.paired_hosts, compared.paired_hosts);
      if (!is_headline || is_cost(example)) continue;
      headline.push_back(std::move(compared));
    }
    add_verdicts_and_speeds(pairing, headline, benchmark);
    add_odd_hosts(benchmark);
    add_differences(result.differences, differences_in(pairing));
  }

  void score() {
    if (result.scored.empty()) return;
    result.score = {{.ratio = 1}};
    const Aspect aspect = result.basis == Basis::reference ? Aspect::rate : Aspect::level;
    for (size_t side = 1; side < speeds_.size(); ++side)
      result.score.push_back(side_result_of(geometric_mean(speeds_[side]), aspect));
  }

  Comparison result;
  bool has_normalised = false;

 private:
  void add_odd_trials(const Pairing& pairing, const Diagnostics& notes) {
    for (const Diagnostic& note : notes) {
      // One trial is usually odd in time, energy and carbon alike, and is named once.
      const auto is_same = [&](const Diagnostic& other) {
        return other.is(code::kOddTrials) && other.is_about(pairing.name) &&
               other.numbers == note.numbers;
      };
      const auto same = std::ranges::find_if(result.notes, is_same);
      if (same == result.notes.end()) result.notes.push_back(note.about({pairing.name}));
    }
  }

  /// So that "no clear difference" is not the last word where some hosts clearly changed.
  static void add_odd_hosts(ComparedBenchmark& benchmark) {
    for (size_t side = 1; side < benchmark.words.size(); ++side) {
      std::set<std::string> hosts;
      for (const HostChange& each : benchmark.hosts) {
        if (each.side == side && is_clear(each.result.interval)) hosts.insert(each.host);
      }
      if (hosts.empty() || hosts.size() == benchmark.paired_hosts) continue;
      benchmark.words[side] = strf("{} changed. Over all hosts, {}",
                                   some_of({hosts.begin(), hosts.end()}), benchmark.words[side]);
    }
  }

  /// The words for a headline metric on its own.
  static std::string words_of(const Compared& compared, size_t side) {
    const SideResult& own = compared.metric.sides[side];
    if (compared.subject.empty() || !own.ratio) return strf("{} ({})", own.words, compared.name);
    return finding_in_words(own, Aspect::amount, compared.subject);
  }

  void add_verdicts_and_speeds(const Pairing& pairing, const std::vector<Compared>& headline,
                               ComparedBenchmark& benchmark) {
    const std::string first_metric = headline.empty() ? "" : headline[0].name;
    const Compared energy =
        compare_metric(pairing, result.labels, metric::kEnergy.name,
                       [&](const Summary& run) { return energy_for_same_work(run, first_metric); });
    const bool is_from_rate =
        !is_fixed_work(*pairing.groups[0][0], first_metric) && energy.metric.sides[0].value;
    if (is_from_rate) {
      benchmark.metrics.emplace_back("energy_for_same_work", energy.metric).second.is_key = true;
    }
    std::vector<Ratio> speeds;
    benchmark.words.resize(speeds_.size());
    for (size_t side = 1; side < speeds_.size(); ++side) {
      if (const std::optional<Ratio> speed = speed_of(headline, side)) speeds.push_back(*speed);
      std::string& words = benchmark.words[side];
      if (headline.empty()) {
        words = "no figure";
        continue;
      }
      const SideResult& first = headline[0].metric.sides[side];
      words = words_of(headline[0], side);
      if (result.basis == Basis::reference) {
        words = verdict_in_words(first, headline[0].aspect, energy.metric.sides[side],
                                 is_from_rate ? "energy per unit of work" : "energy");
        if (headline.size() > 1) words += strf(" ({})", first_metric);
      }
      // A gain in the first headline metric must not hide a loss in another.
      const auto gain = [side](const Compared& each) {
        const SideResult& own = each.metric.sides[side];
        if (!own.ratio || (own.interval && !is_clear(own.interval))) return 1.0;
        return each.metric.better == Better::lower ? 1 / *own.ratio : *own.ratio;
      };
      const auto [worst, best] = std::ranges::minmax_element(headline, {}, gain);
      for (const auto other : {worst, best}) {
        if (std::abs(std::log(gain(*other) / gain(headline[0]))) > 0.05)
          words += "; " + words_of(*other, side);
      }
      // The rate may cover only part of a trial, so what the sensors saw is always said too.
      const ComparedMetric* measured = find(benchmark.metrics, metric::kEnergy.name);
      if (is_from_rate && result.basis == Basis::reference && measured != nullptr &&
          measured->sides[side].ratio)
        words += "; measured energy of a whole trial: " + measured->sides[side].words;
    }
    if (speeds.size() + 1 < speeds_.size()) return;
    result.scored.push_back(pairing.name);
    for (size_t side = 1; side < speeds_.size(); ++side) speeds_[side].push_back(speeds[side - 1]);
  }

  std::vector<std::vector<Ratio>> speeds_;
};

/// Adds "`fact`: a, b and 3 more.", unless there are no names.
void add_list(Diagnostics& to, const DiagnosticKind& kind, std::string_view fact,
              std::vector<std::string> names, const char* remedy = "") {
  if (names.empty()) return;
  const size_t more = names.size() - std::min(names.size(), kMostNamed);
  names.resize(names.size() - more);
  const std::string rest = more > 0 ? strf(" and {} more", more) : "";
  to.emplace_back(kind, strf("{}: {}{}.", fact, join(names, ", "), rest), remedy);
}

}  // namespace

Comparison compare(const std::vector<Side>& sides, Basis basis, bool is_strict) {
  Comparer comparer(sides, basis);
  std::vector<std::string> unmatched;
  std::vector<std::string> pooled_names;
  std::vector<std::string> failed;
  std::vector<std::string> mixed;
  const std::vector<Pairing> pairings = pair_up(sides);
  for (const Pairing& pairing : pairings) {
    const std::vector<Group>& groups = pairing.groups;
    if (!pairing.is_on_all_sides()) unmatched.push_back(pairing.name);
    const auto is_there = [](const Group& group) { return !group.empty(); };
    if (groups[0].empty() || std::ranges::count_if(groups, is_there) < 2) continue;
    comparer.add(pairing);
    for (size_t side = 0; side < groups.size(); ++side) {
      const std::string place = strf("{} in {}", pairing.name, sides[side].label);
      if (groups[side].size() > std::max<size_t>(comparer.result.benchmarks.back().paired_hosts, 1))
        pooled_names.push_back(place);
      if (mixes_commands(groups[side])) mixed.push_back(place);
      const auto is_valid = [](const Summary* run) { return has_valid_trials(*run); };
      if (!std::ranges::all_of(groups[side], is_valid)) failed.push_back(place);
    }
  }
  if (std::ranges::any_of(sides, [](const Side& side) { return side.is_set; })) comparer.score();
  Comparison result = std::move(comparer.result);
  if (result.score.empty()) result.scored.clear();
  add_list(result.warnings, code::kRunsFailed, "Runs that failed or did not finish give no figures",
           failed);
  add_list(result.warnings, code::kCommandsPooled,
           "Different commands share one name, so their trials are pooled", mixed,
           "Give each its --name.");
  add_list(result.notes, code::kUnmatched, "Not on every side", unmatched);
  add_list(result.notes, code::kPooled, "Runs with one name are taken as repeats", pooled_names);
  append(result.notes, notes_on_runs(pairings));
  warn_about_differences(sides, is_strict, result);
  if (result.benchmarks.empty()) {
    result.refusal = "No benchmark is on the first side and on another. They are matched by name.";
  } else if (basis != Basis::reference && !comparer.has_normalised) {
    result.refusal = strf("--{} needs {} on both sides, and whole figures.",
                          kBasisNames.at(static_cast<size_t>(basis)), requirement_of(basis));
  }
  if (!result.refusal.empty()) {
    result.benchmarks.clear();
    result.score.clear();
    result.scored.clear();
  }
  result.ranking = rank_sides(result);
  result.distinctions = what_differs(
      transformed(sides, [](const Side& side) { return side.runs.data(); }), DifferIn::host);
  return result;
}

}  // namespace wattmark
