#include "compare/estimate.hpp"

#include <cmath>

#include "meters/statistics.hpp"
#include "model/strf.hpp"

namespace wattmark {
namespace {

/// Runs are taken to differ unless their trials' noise explains the scatter at least this often.
constexpr double kRunsAgreeChance = 0.02;
/// If one side has more odd trials than chance gives this often, they are how that side behaves.
constexpr double kOddByChance = 0.05;

/// One side's trials, without those that are left out.
struct KeptTrials {
  std::vector<double> values;
  std::vector<double> run_means;
  /// Sums of squares within and between runs, as shares of the side's mean.
  double within = 0;
  double between = 0;

  KeptTrials(const Trials& trials, size_t side, const std::vector<OddTrial>& odd) {
    std::vector<bool> is_odd(trials.metric.values.size());
    for (const OddTrial& each : odd) {
      if (each.side == side) is_odd[each.position] = true;
    }
    std::vector<size_t> counts;
    size_t position = 0;
    for (const Trials::Run& run : trials.runs) {
      const size_t first = values.size();
      for (const size_t end = position + run.count; position < end; ++position) {
        if (!is_odd[position]) values.push_back(trials.metric.values[position]);
      }
      const auto own = std::span(values).subspan(first);
      if (own.empty()) continue;
      run_means.push_back(mean(own));
      counts.push_back(own.size());
      for (const double value : own) within += std::pow(value - run_means.back(), 2);
    }
    const double centre = mean(values);
    within /= centre * centre;
    for (size_t i = 0; i < counts.size(); ++i)
      between += static_cast<double>(counts[i]) * std::pow(run_means[i] / centre - 1, 2);
  }
};

using KeptSides = std::array<KeptTrials, 2>;

double relative_variance(std::span<const double> values) {
  return values.size() < 2 ? 0 : std::pow(standard_deviation(values) / mean(values), 2);
}

/// One-way analysis of variance, over both sides.
bool runs_differ(const KeptSides& sides) {
  const auto runs = static_cast<double>(sides[0].run_means.size() + sides[1].run_means.size());
  const auto trials = static_cast<double>(sides[0].values.size() + sides[1].values.size());
  const double between = sides[0].between + sides[1].between;
  const double within = sides[0].within + sides[1].within;
  if (runs == 2 || runs == trials || !(between > 0)) return false;
  const double f = between / (runs - 2) / (within / (trials - runs));
  return !std::isfinite(f) || f_test(f, runs - 2, trials - runs) < kRunsAgreeChance;
}

/// A side that has only one run is taken to vary from run to run as the other does.
std::optional<Ratio> ratio_by_run(const KeptSides& sides) {
  std::optional<Ratio> ratio = ratio_of_means(sides[0].run_means, sides[1].run_means);
  if (!ratio || ratio->error) return ratio;
  const std::vector<double>& several = sides[sides[0].run_means.size() > 1 ? 0 : 1].run_means;
  const auto count = static_cast<double>(several.size());
  ratio->error = std::sqrt(relative_variance(several) * (1 + 1 / count));
  ratio->freedom = count - 1;
  return ratio;
}

bool are_by_chance(const std::vector<OddTrial>& odd, const Trials& base, const Trials& other) {
  const auto in_base = static_cast<int>(std::ranges::count(odd, 0U, &OddTrial::side));
  return fisher_test(in_base, static_cast<int>(base.metric.values.size()),
                     static_cast<int>(odd.size()) - in_base,
                     static_cast<int>(other.metric.values.size())) >= kOddByChance;
}

/// Puts a '-' in the place of each odd trial.
std::string order_without(std::string order, const std::vector<OddTrial>& odd) {
  std::array<std::vector<size_t>, 2> places;
  for (size_t i = 0; i < order.size(); ++i) places[order[i] == 'b' ? 0 : 1].push_back(i);
  for (const OddTrial& each : odd) {
    if (each.position < places.at(each.side).size())
      order[places.at(each.side)[each.position]] = '-';
  }
  return order;
}

std::string name_of_trial(const Trials& trials, size_t position, const std::string& label) {
  size_t run = 0;
  while (position >= trials.runs[run].count) position -= trials.runs[run++].count;
  const Summary& summary = *trials.runs[run].summary;
  const char* kind = summary.trials.failed > 0 ? "successful trial" : "trial";
  if (trials.runs.size() == 1) return strf("{} {} of {}", kind, position + 1, label);
  if (trials.runs.size() == trials.metric.values.size() && summary.path.empty())
    return strf("trial {} of {}", run + 1, label);
  return strf("{} {} of {}", kind, position + 1,
              summary.path.empty() ? strf("run {} in {}", run + 1, label) : summary.path);
}

}  // namespace

Estimate estimate_ratio(const Trials& base, const Trials& other, std::string_view order,
                        OddTrials odd_trials) {
  Estimate estimate{.means = {base.metric.value, other.metric.value}};
  if (!(estimate.means[0] > 0) || !(estimate.means[1] > 0)) return estimate;
  if (odd_trials == OddTrials::left_out) estimate.odd = find_odd_trials({&base, &other});
  if (!estimate.odd.empty() && !are_by_chance(estimate.odd, base, other)) estimate.odd.clear();
  const KeptSides sides{KeptTrials(base, 0, estimate.odd), KeptTrials(other, 1, estimate.odd)};
  const bool has_spread = sides[0].values.size() > 1 && sides[1].values.size() > 1;
  estimate.is_by_run = has_spread && runs_differ(sides);
  for (size_t side = 0; side < sides.size(); ++side) {
    const auto& observed = estimate.is_by_run ? sides.at(side).run_means : sides.at(side).values;
    estimate.means.at(side) = mean(observed);
    estimate.observations.at(side) = static_cast<int>(observed.size());
    estimate.variance += relative_variance(observed);
  }
  if (estimate.is_by_run) {
    estimate.ratio = ratio_by_run(sides);
    if (std::ranges::min(estimate.observations) == 1) estimate.variance *= 2;
    return estimate;
  }
  if (!order.empty()) {
    estimate.ratio = ratio_under_drift(sides[0].values, sides[1].values,
                                       order_without(std::string(order), estimate.odd));
    if (estimate.ratio) return estimate;
  }
  estimate.ratio = ratio_of_means(sides[0].values, sides[1].values);
  // Runs that seem to agree lend their trials' degrees of freedom, but never a smaller error.
  const std::optional<Ratio> by_run = ratio_of_means(sides[0].run_means, sides[1].run_means);
  if (estimate.ratio && by_run)
    estimate.ratio->error = std::max(estimate.ratio->error, by_run->error);
  return estimate;
}

std::optional<Diagnostic> note_on_odd_trials(const Estimate& estimate, const std::string& metric,
                                             const std::array<const Trials*, 2>& sides,
                                             const std::array<std::string, 2>& labels) {
  constexpr size_t kMostNamedTrials = 6;
  if (estimate.odd.empty()) return std::nullopt;
  std::vector<std::string> names;
  Named<double> places;
  for (const OddTrial& odd : estimate.odd) {
    if (names.size() == kMostNamedTrials) {
      names.push_back(strf("and {} more", estimate.odd.size() - kMostNamedTrials));
      break;
    }
    places.emplace_back(strf("{} {}", labels.at(odd.side), places.size() + 1), odd.position + 1);
    names.push_back(strf("{} ({:.2g}x the usual)",
                         name_of_trial(*sides.at(odd.side), odd.position, labels.at(odd.side)),
                         odd.times_usual));
  }
  return Diagnostic(code::kOddTrials,
                    strf("Left out of {}, and of other figures where {} as odd: {}.", metric,
                         estimate.odd.size() == 1 ? "it is" : "they are", join(names, ", ")),
                    "If the job itself does that now and then, look into it.")
      .with(places);
}

}  // namespace wattmark
