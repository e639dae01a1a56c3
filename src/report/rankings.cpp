#include "report/rankings.hpp"

#include <map>

#include "model/strf.hpp"
#include "present/summary_text.hpp"
#include "report/load_curve.hpp"
#include "report/scales.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr size_t kMostFailures = 12;
/// With more settings than this, only the three winners' dots have numbers and whiskers.
constexpr size_t kMostNumbered = 16;

/// If nothing is clear, to call one setting the fastest would be to name a winner by chance.
bool marks_winners(const SettingRanking& ranking) {
  return ranking.has_clear_difference || !ranking.has_intervals;
}

Table::Cell remark_on(const SettingRanking& ranking, size_t i) {
  const RankedSetting& setting = ranking.settings[i];
  if (!setting.speed) {
    if (setting.status == Status::ok) return {"no figure", Tone::warning};
    if (setting.status == Status::skipped) return {"not run", Tone::faint};
    return {setting.failure == kOutOfMemory ? setting.failure : name_of(setting.status), Tone::bad};
  }
  if (!marks_winners(ranking) || ranking.settings.size() < 2) return "";
  std::vector<std::string> words;
  if (ranking.recommended == i) words.emplace_back("recommended");
  if (ranking.fastest == i) words.emplace_back("fastest");
  if (ranking.least_energy == i) words.emplace_back("least energy");
  if (setting.is_tied) words.push_back(strf("tied with #{}", ranking.recommended.value_or(0) + 1));
  return {join(words, ", "), ranking.recommended == i ? Tone::good : Tone::plain};
}

std::string change_from_fastest(double ratio, bool is_fastest) {
  if (is_fastest) return "";
  return ratio >= 2 ? strf("{:.1f}x", ratio) : strf("{:+.1f}%", (ratio - 1) * 100);
}

std::string heading_of(const std::string& metric) {
  if (metric == metric::kWallTime.name) return "Time";
  if (metric == "energy_for_same_work") return "Energy for the same work";
  return metric == metric::kEnergy.name ? "Energy" : printable(metric);
}

std::string limits_in_words(const std::vector<double>& watts) {
  if (watts.empty()) return "";
  return watts.size() == 1 ? strf("{} W", watts[0]) : strf("{} to {} W", watts[0], watts.back());
}

Table ranking_table(const SettingRanking& ranking, const Style& style, bool shows_limits) {
  using Kind = Table::Kind;
  const RankedSetting& first = ranking.settings[0];
  std::vector<Table::Column> columns{{"#", Kind::number, 5}};
  for (const auto& each : first.parameters) columns.push_back({printable(each.first), Kind::text});
  append(columns, {{heading_of(ranking.speed_metric), Kind::number, 8},
                   {"vs #1", Kind::number, 3},
                   {heading_of(ranking.energy_metric), Kind::number, 8},
                   {"vs #1", Kind::number, 3},
                   {"Power limit", Kind::number, 6},
                   {"Front", Kind::whole_text, 7},
                   {"", Kind::whole_text, 4}});
  Table table(columns);
  const Joules usual(first.energy ? first.energy->value : 0);
  for (size_t i = 0; i < ranking.settings.size(); ++i) {
    const RankedSetting& setting = ranking.settings[i];
    const std::optional<Metric>& speed = setting.speed;
    const std::optional<Metric>& energy = setting.energy;
    std::vector<Table::Cell> row{speed ? std::to_string(i + 1) : ""};
    for (const auto& each : setting.parameters)
      row.emplace_back(each.second.empty() ? "''" : shortened(printable(each.second), 60));
    append(
        row,
        {speed ? Table::Cell(*speed, style) : "",
         speed && first.speed ? change_from_fastest(speed->value / first.speed->value, i == 0) : "",
         energy ? Table::Cell(in_units_for(*energy, usual), style) : "",
         energy && first.energy ? change_from_fastest(energy->value / first.energy->value, i == 0)
                                : "",
         shows_limits ? limits_in_words(setting.power_limits) : "",
         setting.is_on_front && marks_winners(ranking) ? "yes" : "", remark_on(ranking, i)});
    table.add(std::move(row));
  }
  return table;
}

/// Settings that failed for one reason are named together.
void add_failures(const SettingRanking& ranking, Document& document) {
  std::map<std::string, std::vector<const RankedSetting*>> by_reason;
  for (const RankedSetting& setting : ranking.settings) {
    if (!setting.failure.empty()) by_reason[setting.failure].push_back(&setting);
  }
  size_t shown = 0;
  for (const auto& [reason, settings] : by_reason) {
    if (++shown > kMostFailures) {
      document.add(
          Paragraph{Tone::bad, "failed",
                    strf("{} more reasons are in --json.", by_reason.size() - kMostFailures)});
      return;
    }
    document.add(
        Paragraph{Tone::bad, "failed",
                  strf("{}{}: {}{}{}", settings[0]->label,
                       settings.size() > 1 ? strf(" and {} more", settings.size() - 1) : "", reason,
                       reason.ends_with('.') ? "" : ".",
                       settings[0]->path.empty() ? "" : " See " + settings[0]->path)});
  }
}

Plot::Dot dot_of(const RankedSetting& setting, const Metric& speed, const Metric& energy,
                 const Scale& across, const Scale& up) {
  const Metric shown = in_units_for(energy, Joules(energy.value));
  return {.x = speed.value / across.size,
          .y = energy.value / up.size,
          .tip = strf("{}: {}, {}", setting.label, brief(&speed), brief(&shown)),
          .x_range = scaled(speed.interval, across),
          .y_range = scaled(energy.interval, up)};
}

void add_ranking_with(const SettingRanking& ranking, const Style& style, bool is_page,
                      bool shows_limits, Document& document) {
  const Paragraph conclusion{ranking.fastest ? Tone::strong : Tone::bad, "", ranking.conclusion,
                             true};
  if (is_page) {
    document.add(conclusion);
    document.add_warnings(ranking.warnings);
    std::vector<std::string> numbers;
    for (size_t i = 0; i < ranking.settings.size(); ++i) numbers.push_back(std::to_string(i + 1));
    if (ranking.load) {
      add_load_plots(ranking, *ranking.load, document);
    } else {
      add_front(ranking, numbers, document);
    }
  }
  const auto has_other_limit = [&](const RankedSetting& each) {
    return !each.power_limits.empty() && each.power_limits != ranking.settings[0].power_limits;
  };
  shows_limits = shows_limits || std::ranges::any_of(ranking.settings, has_other_limit);
  document.add(ranking.load ? load_table(ranking, *ranking.load, style)
                            : ranking_table(ranking, style, shows_limits));
  if (!ranking.load && ranking.least_energy && marks_winners(ranking))
    document.add(
        Paragraph{Tone::faint, "Front", "no other setting beats it on both time and energy."});
  if (ranking.load && !ranking.load->limits.empty()) document.add(limits_paragraph(*ranking.load));
  add_failures(ranking, document);
  if (!is_page) document.add_warnings(ranking.warnings);
  document.add_notes(ranking.notes);
  if (!is_page) document.add(conclusion);
}

}  // namespace

void add_front(const SettingRanking& ranking, const std::vector<std::string>& numbers,
               Document& page) {
  using Shape = Plot::Layer::Shape;
  Metric longest;
  Metric most;
  size_t count = 0;
  for (const RankedSetting& setting : ranking.settings) {
    if (!setting.speed || !setting.energy) continue;
    ++count;
    if (setting.speed->value > longest.value) longest = *setting.speed;
    if (setting.energy->value > most.value) most = *setting.energy;
  }
  if (count < 2) return;
  const Scale across = scale_for(longest.value, longest.unit);
  const Scale up = scale_for(most.value, most.unit);
  const bool marks = marks_winners(ranking);
  Plot::Layer others{Shape::dots, 6, marks ? "beaten on both" : ""};
  Plot::Layer front{Shape::dots, 0, "on the front"};
  Plot::Layer line{Shape::line, 0};
  Plot::Layer chosen{Shape::rings, 1, strf("least energy within {:g}%", ranking.within * 100)};
  for (size_t i = 0; i < ranking.settings.size(); ++i) {
    const RankedSetting& setting = ranking.settings[i];
    if (!setting.speed || !setting.energy) continue;
    Plot::Dot dot = dot_of(setting, *setting.speed, *setting.energy, across, up);
    const bool is_on_front = marks && setting.is_on_front;
    if (count <= kMostNumbered ||
        (marks &&
         is_in(i, std::array{ranking.fastest, ranking.recommended, ranking.least_energy}))) {
      dot.label = numbers[i];
    } else {
      dot.x_range = dot.y_range = std::nullopt;
    }
    if (is_on_front) line.dots.push_back({dot.x, dot.y});
    if (marks && ranking.recommended == i) chosen.dots.push_back({dot.x, dot.y});
    (is_on_front ? front : others).dots.push_back(dot);
  }
  const bool is_rate = longest.better == Better::higher;
  Plot plot{
      "Time against energy",
      axis_label(heading_of(ranking.speed_metric), across) + (is_rate ? "; higher is faster" : ""),
      axis_label(heading_of(ranking.energy_metric), up),
      {others, line, front, chosen}};
  std::erase_if(plot.layers, [](const Plot::Layer& layer) { return layer.dots.empty(); });
  const double margin = is_rate ? 1 / (1 + ranking.within) : 1 + ranking.within;
  const double edge = ranking.settings[0].speed.value_or(Metric()).value * margin / across.size;
  if (const Interval extent = plot.x_extent(); marks && edge > extent[0] && edge < extent[1])
    plot.marks.emplace_back(strf("{:g}% more time than the fastest", ranking.within * 100), edge);
  page.add(std::move(plot));
}

void add_ranking(const SettingRanking& ranking, const Style& style, bool is_page,
                 Document& document) {
  add_ranking_with(ranking, style, is_page, false, document);
}

Document document_of(const SweepResult& sweep, const Style& terminal, bool is_page) {
  const SweepPlan& plan = sweep.plan;
  Document document{
      "Sweep of " +
      join(transformed(plan.parameters, [](const auto& each) { return each.first; }), ", ")};
  const bool prepares = std::ranges::any_of(
      plan.options, [](const std::string& each) { return each.starts_with("prepare="); });
  add_ranking_with(sweep.ranking, is_page ? Style{.unicode = true} : terminal, is_page, prepares,
                   document);
  if (!is_page) return document;
  document.add(Heading{"The sweep"});
  Table facts({{"", Table::Kind::whole_text}, {"", Table::Kind::text}});
  facts.add({plan.is_command ? "Command" : "Benchmark",
             printable(join(transformed(plan.operands, shell_quoted), " "))});
  for (const std::string& each : plan.options) {
    const size_t equals = each.find('=');
    facts.add({printable("--" + each.substr(0, equals)), printable(each.substr(equals + 1))});
  }
  facts.add(
      {"Trials", strf("{} of each, in the order of seed {}. Whiskers and \u00B1 are 95% intervals",
                      plan.repeat, plan.seed)});
  if (const std::string total = total_in_words(sweep.set); !total.empty())
    facts.add({"It used", total});
  document.add(facts);
  if (sweep.set.runs.empty()) return document;
  Summary machine = sweep.set.runs[0];
  machine.command.clear();
  machine.parameters.clear();
  document.add(Heading{"Machine", true});
  document.add(host_facts(machine));
  if (!machine.gpus.empty()) document.add(gpu_facts(machine.gpus));
  return document;
}

}  // namespace wattmark
