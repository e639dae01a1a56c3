#include "report/pages.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "analysis/distinctions.hpp"
#include "compare/side_ranking.hpp"
#include "model/strf.hpp"
#include "present/summary_text.hpp"
#include "report/acceptance.hpp"
#include "report/charts.hpp"
#include "report/decisions.hpp"
#include "report/fleet.hpp"
#include "report/job.hpp"
#include "report/project.hpp"
#include "report/rankings.hpp"
#include "report/trends.hpp"
#include "sets/ranking.hpp"
#include "sets/statement.hpp"

namespace wattmark {
namespace {

const Style kPage{.unicode = true};
constexpr size_t kMostTimelines = 12;
constexpr size_t kMostMachines = 8;
constexpr size_t kMostNodes = 5000;
constexpr size_t kMostPhaseRows = 500;
/// Each costs about 16 bytes, which keeps a page near 3 MB at the most.
constexpr size_t kMostPoints = 180000;

struct ChartedRun {
  size_t side;
  size_t run;
  const Summary* summary;
  std::string label;
  int urgency = 0;  ///< In a fleet: how directly the findings name it.
};

/// The urgent come first. If there are too many runs to draw, so do those with warnings.
void add_timelines(std::vector<ChartedRun> charted, const Details& details, Document& page,
                   bool is_screen_only = false) {
  std::erase_if(charted, [](const ChartedRun& each) {
    return each.summary->elapsed <= Seconds(0) || each.summary->status == Status::skipped;
  });
  const size_t all = charted.size();
  if (all > kMostTimelines) {
    std::ranges::stable_sort(charted, {}, [](const ChartedRun& each) {
      return std::pair(each.summary->warnings.empty(), each.run);
    });
  }
  std::ranges::stable_sort(charted, std::greater(), &ChartedRun::urgency);
  charted.resize(std::min(all, kMostTimelines));
  size_t lines = 1;
  for (const ChartedRun& each : charted)
    lines +=
        each.summary->gpus.size() * 6 + std::min(each.summary->series.size(), kMostCurves) + 10;
  const size_t buckets = std::clamp<size_t>(kMostPoints / 2 / lines, 50, 2000);
  for (const ChartedRun& each : charted) {
    std::optional<Timelines> timelines =
        details.timelines(each.side, each.run, *each.summary, buckets);
    if (!timelines || timelines->panels.empty()) continue;
    if (!each.label.empty()) timelines->name = each.label;
    page.add(Heading{each.label.empty() ? "Timelines" : "Timelines of " + each.label,
                     charted.size() > 2, is_screen_only});
    page.add(std::move(*timelines));
  }
  if (all > charted.size()) {
    page.charts_left_out = std::max(page.charts_left_out, all - charted.size());
    page.add(Heading{"Other runs", false, is_screen_only});
    page.add(Paragraph{Tone::faint, "note",
                       strf("{} of {} runs have their timelines here. Report any other by itself.",
                            charted.size(), all)});
  }
}

/// `named` has, for each node with findings, the benchmarks that they are about.
void add_fleet_timelines(const std::vector<Summary>& runs,
                         const std::map<std::string, std::set<std::string>>& named,
                         const Details& details, Document& page) {
  std::vector<ChartedRun> charted;
  std::set<std::string> drawn;
  for (size_t i = 0; i < runs.size(); ++i) {
    const Summary& run = runs[i];
    const std::string* peer = find(run.parameters, "peer");
    int urgency = 0;
    if (const auto own = named.find(run.host.name); own != named.end()) {
      urgency = own->second.contains(run.name) ? 2 : 1;
      // Every named node gets one before any gets a second.
      if (urgency == 2 && drawn.insert(run.host.name).second) urgency = 3;
    }
    charted.push_back(
        {0, i, &run,
         strf("{} on {}{}", run.name, run.host.name, peer != nullptr ? ", with " + *peer : ""),
         urgency});
  }
  add_timelines(std::move(charted), details, page, true);
}

void add_scatter(const Named<Group>& groups, Document& page) {
  std::optional<Scatter> scatter = energy_against_time(groups);
  if (!scatter) return;
  page.add(Heading{scatter->panel.title});
  const size_t left_out = groups.size() - std::min(groups.size(), kMostSeries);
  page.charts_left_out = std::max(page.charts_left_out, left_out);
  page.add(std::move(*scatter));
  if (left_out > 0)
    page.add(Paragraph{Tone::faint, "note",
                       strf("The first {} of {} are drawn.", kMostSeries, groups.size())});
}

void add_machine(const Summary& run, const std::string& title, bool is_folded, Document& page) {
  page.add(Heading{title, is_folded});
  page.add(host_facts(run));
  if (!run.gpus.empty()) page.add(gpu_facts(run.gpus));
}

void add_machines(const std::vector<Summary>& runs, const std::string& suffix, Document& page) {
  std::set<std::string> hosts;
  for (const Summary& run : runs) {
    if (hosts.size() == kMostMachines || !hosts.insert(run.host.name).second) continue;
    Summary machine = run;
    if (runs.size() > 1) {
      machine.command.clear();
      machine.parameters.clear();
    }
    add_machine(machine,
                strf("Machine{}{}{}", run.host.name.empty() ? "" : " ", run.host.name, suffix),
                hosts.size() > 1, page);
  }
}

Tone tone_of(bool is_ok, const Diagnostics& warnings) {
  if (!is_ok) return Tone::bad;
  return warnings.empty() ? Tone::good : Tone::warning;
}

void add_table(const std::string& title, const Table& table, Document& page) {
  if (table.rows().empty()) return;
  page.add(Heading{title});
  page.add(table);
}

void add_last_output(const Summary& run, const Details& details, Document& page) {
  const std::string output = run.status == Status::ok ? "" : details.last_output(run);
  if (output.empty()) return;
  page.add(Heading{"Its last output"});
  page.add(Listing{output});
}

/// Such as "2 h 3 min, 1.07 kWh, 214 g CO2e; ". A partial figure is left to the table, which marks
/// it.
std::string cost_in_words(const Summary& run) {
  std::vector<std::string> parts;
  for (const MetricKind& kind : {metric::kWallTime, metric::kEnergy, metric::kCarbon}) {
    const Metric* figure = run.results[kind];
    if (figure == nullptr || figure->partial || !run.benchmark.empty()) continue;
    const Metric shown = in_units_for(*figure, energy_of(run));
    parts.push_back(strf("{}{}{}", estimate_mark(figure, !run.gpus.empty()), brief(&shown),
                         kind.name == metric::kCarbon.name ? " CO2e" : ""));
  }
  if (parts.empty()) return "";
  return strf("{}{}; ", join(parts, ", "), run.trials.counted > 1 ? " for each trial" : "");
}

/// The dots have the numbers of the comparison's own ranking. False if there is nothing to draw.
bool add_front_of(const std::vector<Side>& sides, const Comparison& comparison, Document& page) {
  if (comparison.benchmarks.size() != 1 || comparison.basis != Basis::reference ||
      comparison.ranking.empty())
    return false;
  std::vector<Candidate> candidates;
  std::map<std::string, size_t> places;
  for (const RankedSide& each : comparison.ranking) {
    const Side& side = sides[each.side];
    candidates.push_back(
        {{side.label}, transformed(side.runs, [](const Summary& run) { return &run; })});
    places[side.label] = candidates.size();
  }
  const SettingRanking ranking = rank(candidates, SweepPlan().within);
  Document plot;
  add_front(
      ranking,
      transformed(ranking.settings,
                  [&](const RankedSetting& each) { return std::to_string(places[each.label]); }),
      plot);
  const auto first_table = std::ranges::find_if(
      page.blocks, [](const Block& block) { return std::holds_alternative<Table>(block); });
  page.blocks.insert(first_table, plot.blocks.begin(), plot.blocks.end());
  return !plot.blocks.empty();
}

}  // namespace

Document page_of_run(const Summary& run, const Details& details) {
  Document page{run.name};
  const bool is_ok = run.status == Status::ok;
  std::vector<std::string> facts = circumstances_of(run);
  if (!run.advice.empty())
    facts.insert(facts.begin(), counted(run.advice.size(), "piece") + " of advice");
  facts.insert(facts.begin(),
               run.warnings.empty() ? "no warnings" : counted(run.warnings.size(), "warning"));
  const bool wastes = !run.advice.empty() && run.advice[0].time;
  page.add(Paragraph{is_ok && wastes ? Tone::warning : tone_of(is_ok, run.warnings),
                     outcome_of(run), cost_in_words(run) + join(facts, ", "), true});
  page.add_warnings(run.warnings);
  page.add_advice(run.advice, 0, kMostAdvice);
  if (!run.headline.empty()) {
    const auto figures = transformed(run.headline, [&](const std::string& name) {
      return strf("{} {}", name, brief(run.results[name]));
    });
    page.add(Paragraph{.tone = Tone::strong, .text = join(figures, ", "), .is_headline = true});
  }
  page.add(headline_table(run, kPage));
  page.add_notes(run.notes);
  for (const auto& [title, table] : device_tables(run)) add_table(title, table, page);
  // A long table would push the charts out of sight.
  const bool has_few_phases = run.phases.size() <= 12;
  if (has_few_phases) add_table("Phases", phase_table(run, kMostPhaseRows), page);
  add_timelines({{0, 0, &run}}, details, page);
  if (run.series.size() > kMostCurves) {
    page.add(Paragraph{Tone::faint, "note",
                       strf("{} of the job's {} figures are drawn. export --csv has them all.",
                            kMostCurves, run.series.size())});
  }
  add_scatter({{"trials", {&run}}}, page);
  add_table("GPUs", gpu_table(run), page);
  if (!has_few_phases) add_table("Phases", phase_table(run, kMostPhaseRows), page);
  if (run.advice.size() > kMostAdvice) page.add(Heading{"More advice"});
  page.add_advice(run.advice, kMostAdvice, run.advice.size());
  add_last_output(run, details, page);
  add_machine(run, "Machine", false, page);
  page.add(Heading{"Every metric", true});
  page.add(metrics_table(run.results, kPage));
  for (const std::string& remark : remarks_on_gpus(run))
    page.add(Paragraph{Tone::faint, "note", remark});
  return page;
}

Document page_of_set(const std::string& title, SetSummary set, const Details& details,
                     const std::optional<FleetFindings>& fleet,
                     const std::optional<RunHistory>& history) {
  Document page{title};
  if (set.job) {
    add_job_summary(*set.job, kMostNodes, kPage, page);
    add_last_output(set.job->whole, details, page);
  }
  if (fleet) {
    add_fleet_verdict(*fleet, page);
    add_fleet_findings(*fleet, kMostNodes, page);
    add_results_across_nodes(*fleet, kPage, page);
    add_fleet_tables(*fleet, kMostNodes, false, page);
    add_node_details(*fleet, page);
    page.add(Heading{"The runs"});
  }
  const size_t skipped = std::ranges::count(set.runs, Status::skipped, &Summary::status);
  const size_t not_ok =
      set.runs.size() - skipped - std::ranges::count(set.runs, Status::ok, &Summary::status);
  // The runs are lent to a side, since a large set is too much to copy. They keep their addresses.
  std::vector<Side> sides(1);
  sides[0] = {title, std::move(set.runs), set.warnings, true};
  const Diagnostics warnings = warnings_of(sides, true);
  const Diagnostics notes = notes_on_energy(sides);
  const std::vector<Pairing> pairings = pair_up(sides);
  set.runs = std::move(sides[0].runs);
  std::string outcome = skipped == set.runs.size() ? "skipped" : "ok";
  if (not_ok > 0) outcome = strf("{} of {} not ok", not_ok, set.runs.size());
  const std::string counts = strf(
      "{}{}, {}", counted(set.runs.size(), "run"), skipped > 0 ? strf(", {} skipped", skipped) : "",
      warnings.empty() ? "no warnings" : counted(warnings.size(), "kind") + " of warning");
  // A fleet has its verdict already, and runs that ended well do not make it ok.
  page.add(fleet ? Paragraph{Tone::plain, "", counts + (not_ok > 0 ? "; " + outcome : "")}
                 : Paragraph{tone_of(not_ok == 0, warnings), outcome, counts, true});
  page.add_warnings(warnings);
  if (const std::string total = total_in_words(set); !total.empty())
    page.add(Paragraph{Tone::plain, "Total", total});
  const std::optional<SettingRanking> ranking =
      fleet || set.job ? std::nullopt : rank_like_runs(set.runs);
  if (ranking) {
    page.add(Heading{"Ranking"});
    add_ranking(*ranking, kPage, true, page);
  } else if (history) {
    page.add(Heading{"History"});
    add_trends(*history, page);
  }
  if (ranking || history) page.add(Heading{"The runs"});
  if (!fleet) page.add(are_benchmarks(set) ? bench_table(set, kPage) : set_table(set, false));
  for (const std::string& line : low_figures_in_words(set))
    page.add(Paragraph{Tone::warning, "low", line});
  if (!set.typical.empty()) page.add(Paragraph{Tone::faint, "note", set.typical_note});
  page.add_notes(notes);
  if (fleet) {
    page.add(Heading{"Each run", true, true});
    page.add(set_table(set, false));
    add_fleet_timelines(set.runs, named_hosts(*fleet), details, page);
    return page;
  }
  for (size_t i = 0; i < std::min(set.runs.size(), kMostTimelines); ++i) {
    for (const auto& [name, table] : device_tables(set.runs[i])) add_table(name, table, page);
  }
  Named<Group> groups;
  for (const Pairing& pairing : pairings) groups.emplace_back(pairing.name, pairing.groups[0]);
  if (!set.job && !are_benchmarks(set) && set.runs.size() > 1 &&
      set.totals[metric::kEnergy] != nullptr)
    add_footprint(set, statement_of(set), page);
  if (!ranking && !history) add_scatter(groups, page);
  const std::vector<std::string> differences = what_differs_by_name(set.runs, DifferIn::commit);
  std::vector<ChartedRun> charted;
  for (size_t i = 0; i < set.runs.size(); ++i) {
    const Summary& run = set.runs[i];
    std::string label =
        groups.size() == set.runs.size() ? run.name : strf("{} ({})", run.name, i + 1);
    if (!differences[i].empty()) label = strf("{} ({})", shortened(differences[i], 60), i + 1);
    charted.push_back({0, i, &run, label});
  }
  add_timelines(std::move(charted), details, page);
  add_machines(set.runs, "", page);
  return page;
}

Document page_of_acceptance(const std::string& title, const std::vector<Summary>& runs,
                            const Details& details, const FleetFindings& fleet,
                            const Acceptance& acceptance) {
  Document page{"Acceptance of " + title};
  add_sign_off(acceptance, fleet, page);
  if (fleet.hosts.size() > 1) add_fleet_tables(fleet, kMostNodes, true, page);
  std::map<std::string, std::set<std::string>> named;
  for (const LimitCheck& check : acceptance.checks) {
    for (const std::string& node : check.nodes()) {
      if (check.verdict != Ruling::pass) named[node].insert(check.benchmark);
    }
  }
  add_fleet_timelines(runs, named, details, page);
  return page;
}

Document page_of_comparison(const std::vector<Side>& sides, const Comparison& comparison,
                            const Details& details) {
  Document page = document_of(comparison, false, true);
  const bool has_front = sides.size() > kMostSidesApart && add_front_of(sides, comparison, page);
  Named<Group> groups;
  std::vector<ChartedRun> charted;
  for (size_t side = 0; side < sides.size(); ++side) {
    const std::vector<Summary>& runs = sides[side].runs;
    Group& group = groups.emplace_back(sides[side].label, Group()).second;
    for (size_t i = 0; i < runs.size(); ++i) {
      group.push_back(&runs[i]);
      charted.push_back(
          {side, i, &runs[i],
           runs.size() == 1 ? sides[side].label : strf("{}, {}", sides[side].label, runs[i].name)});
    }
  }
  if (!has_front) add_scatter(groups, page);
  add_timelines(std::move(charted), details, page);
  if (sides.size() <= kMostSidesApart) {
    for (const Side& side : sides) add_machines(side.runs, ", of " + side.label, page);
  } else {
    add_machines(transformed(sides, [](const Side& side) { return side.runs[0]; }), "", page);
  }
  return page;
}

}  // namespace wattmark
