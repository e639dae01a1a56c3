#include "report/decisions.hpp"

#include <cmath>
#include <map>

#include "compare/side_ranking.hpp"
#include "compare/wording.hpp"
#include "model/strf.hpp"
#include "present/quantities.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

using Kind = Table::Kind;

constexpr size_t kMostVerdicts = 12;
constexpr size_t kMostBars = 60;

std::string interval_text(const std::optional<Interval>& interval, int min_digits = 3) {
  if (!interval) return "";
  const int digits = (*interval)[1] / (*interval)[0] < 1.02 ? 4 : min_digits;
  return strf("{} to {}", figures((*interval)[0], digits), figures((*interval)[1], digits));
}

std::string value_text(std::optional<double> value, const std::string& unit, bool partial = false) {
  if (!value) return "-";
  // A compound unit, such as "s x GPU", is not scaled, since a prefix on its first part misleads.
  const bool is_compound = unit.find(' ') != std::string::npos;
  return (is_compound
              ? figures(*value) + (unit[0] == '%' ? "" : " ") + shortened(printable(unit), 32)
              : quantity(*value, unit)) +
         (partial ? "*" : "");
}

/// A row for each side, since there is no room for a column.
Table differences_by_side(const std::vector<Difference>& differences,
                          const std::vector<std::string>& labels) {
  std::vector<Table::Column> columns{{"Side", Kind::text}};
  for (const Difference& each : differences)
    columns.push_back({shortened(printable(each.name), 30), Kind::text, 5});
  Table table(columns);
  for (size_t side = 0; side < labels.size(); ++side) {
    std::vector<Table::Cell> row{printable(labels[side])};
    for (const Difference& each : differences)
      row.emplace_back(each.values[side].empty() ? "-" : printable(each.values[side]));
    table.add(std::move(row));
  }
  return table;
}

void add_differences(const std::vector<Difference>& differences,
                     const std::vector<std::string>& labels, size_t benchmarks,
                     Document& document) {
  if (differences.empty()) return;
  document.add(Heading{"What else differed"});
  if (labels.size() > kMostSidesApart)
    return document.add(differences_by_side(differences, labels));
  std::vector<Table::Column> columns{{"", Kind::whole_text}};
  for (const std::string& label : labels) columns.push_back({printable(label), Kind::text});
  columns.push_back({"In", Kind::text, 1});
  Table table(columns);
  for (const Difference& difference : differences) {
    std::vector<Table::Cell> row{shortened(printable(difference.name), 30)};
    for (const std::string& value : difference.values)
      row.emplace_back(value.empty() ? "-" : printable(value));
    row.emplace_back(difference.benchmarks.size() >= benchmarks
                         ? ""
                         : shortened(printable(join(difference.benchmarks, ", ")), 60));
    table.add(std::move(row));
  }
  document.add(table);
}

Table table_of(const Comparison& comparison, const ComparedBenchmark& benchmark, bool shows_all) {
  const std::vector<std::string>& labels = comparison.labels;
  const auto label = [&](size_t side) { return shortened(printable(labels[side]), 24); };
  const bool is_pair = labels.size() == 2;
  Table table({{"Metric", Kind::text},
               {"Side", Kind::text},
               {label(0), Kind::number, 5},
               {is_pair ? label(1) : "Value", Kind::number, 6},
               {"Ratio", Kind::number, 7},
               {"95% interval", Kind::number, 4},
               {"", Kind::whole_text, 8}});
  const auto add = [&](const std::string& name, size_t side, const Table::Cell& base,
                       std::vector<Table::Cell> rest) {
    rest.insert(rest.begin(), {side == 1 ? printable(name) : "", is_pair ? "" : label(side),
                               side == 1 ? base : Table::Cell("")});
    table.add(std::move(rest));
  };
  for (const auto& [name, metric] : benchmark.metrics) {
    const auto shown = [&unit = metric.unit](const SideResult& each) {
      return Table::Cell(value_text(each.value, unit, each.partial), each.partial);
    };
    for (size_t side = 1; side < labels.size() && (metric.is_key || shows_all); ++side) {
      const SideResult& own = metric.sides[side];
      add(name, side, shown(metric.sides[0]),
          {shown(own), own.ratio ? figures(*own.ratio) : "", interval_text(own.interval),
           printable(own.words)});
    }
  }
  const std::vector<Crashes>& crashes = benchmark.crashes;
  const auto count = [](const Crashes& each) {
    return strf("{} of {}", each.crashed, each.trials);
  };
  const bool any_crashed =
      std::ranges::any_of(crashes, [](const Crashes& each) { return each.crashed > 0; });
  for (size_t side = 1; side < labels.size() && (any_crashed || shows_all); ++side)
    add("crashes", side, count(crashes[0]), {count(crashes[side]), "", "", crashes[side].words});
  return table;
}

std::string side_in_words(const Comparison& comparison, size_t side) {
  const std::string& label = comparison.labels[side];
  const std::string& settings = comparison.distinctions[side];
  return settings.empty() || contains(label, settings)
             ? label
             : strf("{} ({})", label, shortened(settings, 60));
}

Paragraph winner_of(const Comparison& comparison, const ComparedMetric& figure) {
  std::vector<RankedSide> ranked = comparison.ranking;
  std::erase_if(ranked, [](const RankedSide& each) { return !each.speed; });
  const bool is_speed = comparison.basis == Basis::reference;
  const std::string label =
      is_speed ? "fastest"
               : strf("best, {}", kBasisNames.at(static_cast<size_t>(comparison.basis)));
  const std::string best = side_in_words(comparison, ranked[0].side);
  const size_t tied = std::ranges::count(ranked, true, &RankedSide::is_tied);
  if (ranked.size() == 1) return {Tone::strong, label, best + " alone has a figure.", true};
  if (tied + 1 == ranked.size())
    return {Tone::strong, "no clear winner",
            strf("The {} results cannot be told apart.", ranked.size()), true};
  const auto lead_over = [&](const RankedSide& other) {
    const double ratio = 1 / other.speed.value_or(1);
    return is_speed ? change_in_words(ratio, Aspect::rate) : strf("{:.3g}x as good", ratio);
  };
  const RankedSide& next =
      *std::ranges::find(ranked.begin() + 1, ranked.end(), false, &RankedSide::is_tied);
  const char* than = is_speed ? "than" : "as";
  std::string text = strf("{}, of {}. ", best, ranked.size());
  if (tied > 0) text += strf("It cannot be told apart from {}. ", counted(tied, "other"));
  text += strf("It is {} {} {}", lead_over(next), than, side_in_words(comparison, next.side));
  if (next.side != ranked.back().side)
    text += strf(", and {} {} the last, {}", lead_over(ranked.back()), than,
                 side_in_words(comparison, ranked.back().side));
  const bool has_intervals =
      figure.sides[ranked[0].side].interval || figure.sides[next.side].interval;
  return {Tone::strong, label, text + (has_intervals ? "." : ", going by the means alone."), true};
}

Table ranking_of_sides(const Comparison& comparison, const ComparedMetric& figure) {
  const ComparedBenchmark& benchmark = comparison.benchmarks[0];
  const bool is_one = comparison.benchmarks.size() == 1;
  const ComparedMetric* energy = is_one ? find(benchmark.metrics, metric::kEnergy.name) : nullptr;
  Table table({{"#", Kind::number},
               {"Side", Kind::text},
               {"Differs in", Kind::text, 6},
               {is_one ? printable(benchmark.headline[0]) : "Score", Kind::number, 8},
               {"energy", Kind::number, 7},
               {"", Kind::whole_text, 5},
               {"Against " + shortened(printable(comparison.labels[0]), 24), Kind::identifier, 4}});
  for (const RankedSide& each : comparison.ranking) {
    const SideResult& own = figure.sides[each.side];
    const std::string& settings = comparison.distinctions[each.side];
    const auto cell_of = [&](const ComparedMetric& metric) {
      const SideResult& side = metric.sides[each.side];
      return Table::Cell(value_text(side.value, metric.unit, side.partial), side.partial);
    };
    table.add(
        {each.speed ? std::to_string(table.rows().size() + 1) : "",
         printable(comparison.labels[each.side]),
         contains(comparison.labels[each.side], settings) ? "" : shortened(printable(settings), 60),
         is_one ? cell_of(figure) : figures(own.ratio.value_or(0)),
         energy != nullptr ? cell_of(*energy) : "", each.is_tied ? "tied with #1" : "",
         printable(is_one ? benchmark.words[each.side] : own.words)});
  }
  return table;
}

void add_verdicts(const Comparison& comparison, Document& document) {
  const std::vector<std::string>& labels = comparison.labels;
  const std::vector<ComparedBenchmark>& benchmarks = comparison.benchmarks;
  const std::string basis =
      comparison.basis == Basis::reference
          ? ""
          : strf(", {}", kBasisNames.at(static_cast<size_t>(comparison.basis)));
  for (size_t side = 1; side < labels.size(); ++side) {
    const std::string label = strf("{} against {}{}", labels[side], labels[0], basis);
    if (benchmarks.size() == 1) {
      document.add(Paragraph{Tone::strong, label, benchmarks[0].words[side], true});
    } else if (!comparison.score.empty()) {
      const SideResult& score = comparison.score[side];
      document.add(Paragraph{
          Tone::strong, label,
          strf("{}{}. The geometric mean of {} is {}{}", score.words,
               comparison.scored.size() < benchmarks.size() ? " in those that have figures" : "",
               counted(comparison.scored.size(), "benchmark"), figures(score.ratio.value_or(0)),
               score.interval ? strf(" ({})", interval_text(score.interval)) : ""),
          true});
    }
    if (benchmarks.size() == 1 || benchmarks.size() > kMostVerdicts) continue;
    for (const ComparedBenchmark& each : benchmarks)
      document.add(Paragraph{Tone::plain, "  " + each.name, each.words[side]});
  }
}

/// A fleet's mean can hide what happened to its hosts.
void add_host_changes(const Comparison& comparison, Document& document) {
  size_t paired = 0;
  bool has_changes = false;
  for (const ComparedBenchmark& benchmark : comparison.benchmarks) {
    paired = std::max(paired, benchmark.paired_hosts);
    std::map<std::pair<size_t, std::string>, std::vector<std::string>> changes;
    for (const HostChange& each : benchmark.hosts)
      changes[{each.side, each.metric}].push_back(strf("{} is {}", each.host, each.result.words));
    for (auto& [what, hosts] : changes) {
      const size_t all = hosts.size();
      hosts.resize(std::min(all, kMostVerdicts));
      has_changes = true;
      document.add(
          Paragraph{Tone::warning, "by host",
                    strf("In {}, on {} ({}): {}{}.", comparison.labels[what.first], benchmark.name,
                         what.second, join(hosts, "; "),
                         all > hosts.size() ? strf("; and {} more", all - hosts.size()) : "")});
    }
  }
  if (paired > 0 && !has_changes)
    document.add(Paragraph{Tone::plain, "by host",
                           strf("None of the {} hosts on both sides changed by 5%.", paired)});
}

Bars bars_of(const Comparison& comparison) {
  Bars chart{comparison.labels[0]};
  const auto add = [&](const std::string& name, Better better,
                       const std::vector<SideResult>& sides) {
    for (size_t side = 1; side < sides.size(); ++side) {
      const std::optional<double> ratio = sides[side].ratio;
      if (!ratio) continue;
      // There are too few colours for many sides, so theirs say whether they are worse.
      const bool is_worse = (*ratio > 1) == (better == Better::lower);
      const size_t colour = sides.size() > kMostSidesApart ? static_cast<size_t>(is_worse) : side;
      chart.bars.push_back({sides.size() > 2 ? strf("{}, {}", name, comparison.labels[side]) : name,
                            better, colour, *ratio, sides[side].interval});
    }
  };
  const bool are_several = comparison.benchmarks.size() > 1;
  if (are_several) add("score", Better::higher, comparison.score);
  for (const ComparedBenchmark& benchmark : comparison.benchmarks) {
    for (const auto& [name, metric] : benchmark.metrics) {
      const bool is_headline = is_in(name, benchmark.headline);
      const bool is_crowded = are_several || comparison.labels.size() > kMostSidesApart;
      if (is_crowded ? is_headline : metric.is_key)
        add(are_several ? strf("{} {}", benchmark.name, name) : name, metric.better, metric.sides);
    }
  }
  if (chart.bars.size() <= kMostBars) return chart;
  // Whatever has changed the most must be among those that are drawn.
  const auto change_of = [](const Bars::Bar& bar) { return std::abs(std::log(bar.ratio)); };
  std::vector<double> changes = transformed(chart.bars, change_of);
  std::ranges::sort(changes, std::greater());
  chart.left_out = chart.bars.size() - kMostBars;
  const double least = changes[kMostBars - 1];
  auto spare_ties = std::count(changes.begin() + kMostBars, changes.end(), least);
  std::erase_if(chart.bars, [&](const Bars::Bar& bar) {
    return change_of(bar) < least || (change_of(bar) == least && spare_ties-- > 0);
  });
  return chart;
}

}  // namespace

Document document_of(const Comparison& comparison, bool shows_all, bool is_page) {
  const std::vector<std::string>& labels = comparison.labels;
  const std::optional<ComparedMetric> figure =
      comparison.ranking.empty() ? std::nullopt : ranked_figure(comparison);
  const bool is_crowded = labels.size() > kMostSidesApart;
  Document document{"Comparison of " +
                    (is_crowded ? counted(labels.size(), "result") : join(labels, ", "))};
  if (!comparison.refusal.empty())
    document.add(Paragraph{Tone::bad, "not comparable", comparison.refusal, true});
  if (figure) document.add(winner_of(comparison, *figure));
  if (!is_crowded) add_verdicts(comparison, document);
  add_host_changes(comparison, document);
  if (is_page) document.add_warnings(comparison.warnings);
  if (is_page) document.add_notes(comparison.notes);
  if (figure) document.add(ranking_of_sides(comparison, *figure));
  if (Bars bars = bars_of(comparison); !bars.bars.empty()) document.add(std::move(bars));
  // The ranking of one benchmark has its main figures already.
  const bool are_tables_spare = is_crowded && figure && comparison.benchmarks.size() == 1;
  for (const ComparedBenchmark& benchmark : comparison.benchmarks) {
    if (are_tables_spare && !is_page && !shows_all) continue;
    if (is_page || figure || comparison.benchmarks.size() > 1)
      document.add(
          Heading{are_tables_spare ? "Every figure" : benchmark.name, is_crowded && figure});
    document.add(table_of(comparison, benchmark, shows_all));
  }
  add_differences(comparison.differences, comparison.labels, comparison.benchmarks.size(),
                  document);
  if (!is_page && comparison.refusal.empty()) document.add_warnings(comparison.warnings);
  if (!is_page) document.add_notes(comparison.notes);
  return document;
}

Document document_of(const GateResult& result) {
  constexpr std::array kTones{Tone::good, Tone::warning, Tone::warning, Tone::bad};
  const auto verdict = static_cast<size_t>(result.verdict);
  Document document{strf("wattmark gate: {} against {}", result.labels[1], result.labels[0])};
  document.add(Paragraph{kTones.at(verdict), kVerdictNames.at(verdict), result.reason, true});
  Table table({{"Metric", Kind::whole_text},
               {"Base", Kind::number, 4},
               {"New", Kind::number, 4},
               {"Trials", Kind::number, 2},
               {"Ratio", Kind::number, 7},
               {strf("{:.4g}% interval", result.confidence * 100), Kind::number, 6},
               {"Verdict", Kind::whole_text},
               {"", Kind::whole_text, 1}});
  const bool has_several = result.checks.size() + result.not_judged.size() > 1;
  const auto add = [&](const std::string& name, const Check& check, const char* outcome,
                       const std::string& words) {
    table.add({shortened(printable(name), 40), value_text(check.base, check.unit),
               value_text(check.value, check.unit),
               check.ratio ? strf("{}, {}", check.trials[0], check.trials[1]) : "",
               check.ratio ? figures(*check.ratio, 4) : "", interval_text(check.interval, 4),
               outcome, has_several ? printable(words) : ""});
  };
  std::vector<std::string> benchmarks;
  for (const auto& [name, check] : result.checks) {
    add(name, check, kVerdictNames.at(static_cast<size_t>(check.verdict)), check.reason);
    if (benchmarks.empty() || benchmarks.back() != check.benchmark)
      benchmarks.push_back(check.benchmark);
  }
  for (const auto& [name, check] : result.not_judged) add(name, check, "not judged", check.reason);
  document.add(table);
  add_differences(result.differences, result.labels, benchmarks.size(), document);
  document.add_warnings(result.warnings);
  document.add_notes(result.notes);
  return document;
}

}  // namespace wattmark
