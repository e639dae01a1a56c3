#include "analysis/distinctions.hpp"
#include "analysis/set_totals.hpp"
#include "model/strf.hpp"
#include "present/quantities.hpp"
#include "present/summary_text.hpp"
#include "present/table.hpp"

namespace wattmark {
namespace {

using Kind = Table::Kind;

std::string last_two_parts(const std::string& path) {
  const size_t last = path.rfind('/');
  return last == std::string::npos || last == 0 ? path : path.substr(path.rfind('/', last - 1) + 1);
}

/// Over all the trials, so that the rows add up to the set's total.
Table::Cell total_of(const Metric* metric, Joules usual = {}) {
  if (metric == nullptr || !metric->total) return metric;
  const Metric total = in_units_for({.value = *metric->total,
                                     .unit = metric->unit,
                                     .partial = metric->partial || metric->total_partial},
                                    usual);
  return &total;
}

/// The mean of a column, which decides its unit.
Joules energy_of_a_row(const auto& rows, auto results_of) {
  double sum = 0;
  for (const auto& row : rows) sum += (row.*results_of).total_or_zero(metric::kEnergy);
  return Joules(sum / static_cast<double>(std::max<size_t>(rows.size(), 1)));
}

Table::Cell idle_hours_of(const RunGroup& group) {
  if (!group.idle_gpu_hours) return "";
  return {figures(*group.idle_gpu_hours) + (group.idle_is_partial ? "*" : ""),
          group.idle_is_partial};
}

/// Says why a total is less than the sum of its rows. Empty if it is not.
std::string overlap_remark(const SetSummary& set, const Metric& energy) {
  double sum = 0;
  for (size_t i = 0; i < set.runs.size(); ++i) {
    // A copy has its own warning.
    if (i >= set.charged_shares.size() || set.counts(i)) sum += claimed_energy(set.runs[i]);
  }
  if (sum <= energy.value * 1.002) return "";
  return strf(". The runs' own figures add up to {}, since some read one sensor at the same time",
              quantity(sum, energy.unit));
}

}  // namespace

Table set_table(const SetSummary& set, bool with_paths, const std::string& metric) {
  const std::vector<std::string> differences = what_differs_by_name(set.runs, DifferIn::commit);
  const Joules usual = energy_of_a_row(set.runs, &Summary::results);
  const bool is_shown =
      is_in(metric, std::array{metric::kWallTime.name, metric::kEnergy.name, metric::kCarbon.name});
  const bool has_one_host = are_of_one_host(set.runs);
  const bool has_one_user = std::ranges::all_of(set.runs, [&](const Summary& run) {
    return run.provenance.user == set.runs[0].provenance.user;
  });
  const bool has_repeats = std::ranges::any_of(
      set.runs, [](const Summary& run) { return run.trials.started + run.trials.warmup > 1; });
  // The path is what the next command needs, so it is never cut.
  Table table({{"Run", Kind::whole_text},
               {"Name", Kind::text, 2},
               {"Differs in", Kind::text, 6},
               {"Host", Kind::text, 4},
               {"User", Kind::text, 4},
               {"Started", Kind::whole_text, 1},
               {"Status", Kind::whole_text, 8},
               {"Trials", Kind::number, 4},
               {has_repeats ? "Mean time" : "Time", Kind::number, 7},
               {has_repeats ? "Total energy" : "Energy", Kind::number, 6},
               {has_repeats ? "Total carbon" : "Carbon", Kind::number, 5},
               {printable(metric), Kind::number, 8},
               {"Warnings", Kind::number, 3}});
  for (const Summary& run : set.runs) {
    table.add({printable(with_paths ? run.path : last_two_parts(run.path)),
               shortened(printable(run.name), 40),
               shortened(printable(differences[&run - set.runs.data()]), 60),
               has_one_host ? "" : printable(run.host.name),
               has_one_user ? "" : printable(run.provenance.user), local_date(run.unix_start),
               name_of(run.status),
               has_repeats ? std::to_string(run.trials.started + run.trials.warmup) : "",
               run.results[metric::kWallTime], total_of(run.results[claimed_kind(run)], usual),
               total_of(run.results[metric::kCarbon]),
               total_of(is_shown ? nullptr : run.results[metric], usual),
               run.warnings.empty() ? "" : std::to_string(run.warnings.size())});
  }
  return table;
}

Table group_table(const std::string& key, const std::vector<RunGroup>& groups, size_t most) {
  const Joules usual = energy_of_a_row(groups, &RunGroup::totals);
  double all = 0;
  for (const RunGroup& group : groups) all += group.totals.total_or_zero(metric::kEnergy);
  const bool has_jobs =
      std::ranges::any_of(groups, [](const RunGroup& each) { return each.jobs > 0; });
  Table table({{printable(key), Kind::text},
               {"Jobs", Kind::number, 5},
               {"Runs", Kind::number, has_jobs ? 1 : 5},
               {"Failed", Kind::number, 2},
               {"GPU-hours", Kind::number, 4},
               {"Idle GPU-hours", Kind::number, 3},
               {"Energy", Kind::number, 8},
               {"Share", Kind::number, 1},
               {"Carbon", Kind::number, 7},
               {"Cost", Kind::number, 3}});
  for (size_t i = 0; i < std::min(groups.size(), most); ++i) {
    const RunGroup& group = groups[i];
    const Metric* energy = group.totals[metric::kEnergy];
    table.add({group.value.empty() ? "(none)" : printable(group.value),
               has_jobs ? std::to_string(group.jobs) : "", std::to_string(group.runs),
               group.failed > 0 ? std::to_string(group.failed) : "",
               group.gpu_hours > 0 ? figures(group.gpu_hours) : "", idle_hours_of(group),
               total_of(energy, usual),
               energy != nullptr && all > 0 ? quantity(100 * energy->value / all, "%") : "",
               group.totals[metric::kCarbon], group.totals[metric::kEnergyCost]});
  }
  return table;
}

std::string total_in_words(const SetSummary& set) {
  const Metric* energy = set.totals[metric::kEnergy];
  const Metric* carbon = set.totals[metric::kCarbon];
  const Metric* cost = set.totals[metric::kEnergyCost];
  if (energy == nullptr || set.runs.size() < 2) return "";
  const bool has_partial =
      std::ranges::any_of(std::array{energy, carbon, cost},
                          [](const Metric* each) { return each != nullptr && each->partial; });
  return strf("{} ({}{}) and {} of carbon{}, over {}{}{}", brief(energy),
              quantity(energy->value / 3600, "Wh"), estimated_remark(set.totals),
              carbon != nullptr ? brief(carbon) : "an unknown amount",
              cost != nullptr ? ", costing " + brief(cost) : "", energy->covers,
              overlap_remark(set, *energy),
              has_partial ? ". * partial: it leaves out some runs, or parts of them" : "");
}

std::string set_text(const SetSummary& set, const Style& style, const std::string& metric) {
  const Table table = set.grouped_by.empty() ? set_table(set, true, metric)
                                             : group_table(set.grouped_by, set.groups);
  std::string text = table.render_with_footnote(style);
  if (const std::string total = total_in_words(set); !total.empty())
    text += '\n' + labelled(style, Tone::strong, "Total", total);
  for (const Diagnostic& warning : set.warnings)
    text += labelled(style, Tone::warning, "warning", warning.message());
  return text;
}

}  // namespace wattmark
