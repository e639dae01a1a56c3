#include "present/carbon_text.hpp"

#include <cmath>
#include <set>

#include "model/strf.hpp"
#include "present/quantities.hpp"
#include "present/table.hpp"

namespace wattmark {
namespace {

using Kind = Table::Kind;

constexpr int kChartRows = 5;
constexpr size_t kChartColumns = 48;
constexpr size_t kChartMargin = 11;

std::string grams(std::optional<Grams> carbon) {
  return carbon ? quantity(carbon->value, "g") : "-";
}

std::string when(Seconds time) {
  return local_date(time, "%a %Y-%m-%d %H:%M %Z");
}

std::string saving_in_words(const Schedule& plan) {
  const std::optional<Grams> saving = plan.saving();
  if (!saving || *saving <= Grams(0)) return "";
  return strf("{} ({})", grams(saving),
              quantity(*saving / plan.now.carbon.value_or(*saving) * 100, "%"));
}

/// A bar chart from zero. Each bar is the least carbon of the start times that its column covers.
std::string chart(const Schedule& plan, const Start& best, const Style& style) {
  constexpr std::array kBlocks{" ",      "\u2581", "\u2582", "\u2583", "\u2584",
                               "\u2585", "\u2586", "\u2587", "\u2588"};
  constexpr std::array kPlain{" ", "_", "_", ".", ".", ":", ":", "#", "#"};
  if (plan.starts.size() < kChartColumns || style.width < kChartMargin + 24) return "";
  const Period window{plan.starts.front().time, plan.starts.back().time};
  std::vector<std::optional<Grams>> bars(std::min(kChartColumns, style.width - kChartMargin));
  const auto column_of = [&](Seconds time) {
    const double share = (time - window.begin) / window.length();
    return std::min(static_cast<size_t>(share * static_cast<double>(bars.size())), bars.size() - 1);
  };
  for (const Start& start : plan.starts) {
    std::optional<Grams>& bar = bars[column_of(start.time)];
    if (start.carbon && (!bar || start.carbon < bar)) bar = start.carbon;
  }
  const Grams top = std::ranges::max_element(bars)->value_or(Grams(0));
  if (top <= Grams(0)) return "";
  std::string text = strf("\n  {}\n", style.paint(Tone::faint, "Carbon, by time of start"));
  for (int row = kChartRows - 1; row >= 0; --row) {
    std::string label = row == 0 ? "0" : "";
    if (row == kChartRows - 1) label = grams(top);
    std::string line = strf("{:>9}  ", label);
    for (size_t i = 0; i < bars.size(); ++i) {
      const double height = bars[i].value_or(Grams(0)) / top * kChartRows - row;
      const auto level = static_cast<size_t>(std::clamp(std::round(height * 8), 0.0, 8.0));
      const char* block = !bars[i] && row == 0 ? "?" : (style.unicode ? kBlocks : kPlain)[level];
      line += i == column_of(best.time) ? style.paint(Tone::good, block) : block;
    }
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  const size_t at = column_of(best.time);
  const bool is_right = at + 6 > bars.size();
  text += std::string(kChartMargin + at - (is_right ? 5 : 0), ' ') +
          (is_right ? "best ^\n" : "^ best\n");
  const std::string first = local_date(window.begin, "%a %H:%M");
  return text + strf("{:{}}{}{:>{}}\n", "", kChartMargin, first, local_date(window.end, "%a %H:%M"),
                     bars.size() - first.size());
}

std::string schedule_text(const Schedule& plan, const Style& style) {
  std::string text =
      labelled(style, Tone::strong, shortened(printable(plan.job), style.width / 3),
               strf("{} in {}{} ({})", quantity(plan.whole.energy.value / 3600, "Wh"),
                    quantity(plan.whole.time.value, "s"),
                    plan.source.pue != 1 ? strf(", at PUE {}", plan.source.pue) : "",
                    source_in_words(plan.source)));
  Table table({{"", Kind::whole_text}, {"", Kind::whole_text, 1}, {""}, {"", Kind::whole_text, 2}});
  table.add({"Now", when(plan.now.time), grams(plan.now.carbon)});
  if (!plan.best) return text + table.render(style);
  std::string remark = plan.best->time == plan.now.time ? "waiting saves nothing" : "";
  if (const std::string saving = saving_in_words(plan); !saving.empty()) remark = "saves " + saving;
  table.add({"Best", when(plan.best->time), grams(plan.best->carbon), remark});
  return text + table.render(style) + chart(plan, *plan.best, style) +
         strf("\n  sbatch --begin={}\n", plan.sbatch_begin);
}

}  // namespace

std::string source_in_words(const CarbonSource& source) {
  if (source.is_average) return strf("{}, yearly average", source.place);
  if (!source.varies) return source.source;
  return strf("{}; {}{}", source.place, source.basis,
              source.timezone.empty() ? "" : "; times taken as " + source.timezone);
}

std::string slots_text(const Summary& run, const Style& style) {
  Table table({{"From", Kind::whole_text},
               {"Energy"},
               {"g/kWh"},
               {"Carbon"},
               {"Basis", Kind::whole_text, 1}});
  for (const ChargedSlot& row : run.carbon_slots) {
    const std::optional<Slot>& slot = row.figure;
    table.add({local_date(row.period.begin, "%Y-%m-%d %H:%M %Z"), quantity(row.energy.value, "J"),
               slot ? figures(slot->intensity.value) : "-", grams(row.carbon),
               slot ? basis_of({*slot}) + (slot->doubt.empty() ? "" : "; in doubt") : "missing"});
  }
  return table.render(style);
}

std::string regions_text(const std::vector<CarbonSource>& sources, bool lists_other_forms,
                         const Style& style) {
  Table table(
      {{"--carbon", Kind::whole_text}, {"Place", Kind::text, 2}, {"Figures", Kind::text, 3}});
  for (const CarbonSource& source : sources) {
    const bool needs_quotes = source.source.find_first_of(" &") != std::string::npos;
    std::string detail = "half-hourly, forecast";
    if (source.source == "gb:national") detail += " and actual";
    if (source.intensity) detail = figures(source.intensity->value) + " g/kWh, yearly average";
    table.add({needs_quotes ? strf("'{}'", source.source) : source.source,
               source.source.ends_with(source.place) ? "" : source.place, detail});
  }
  if (!lists_other_forms) return table.render(style);
  table.add({"gb:OX11", "A postcode", "half-hourly, forecast"});
  table.add({"electricitymaps:DE", "A zone", "hourly; needs a token"});
  table.add({"country:FR", "A country", "yearly average"});
  table.add({"file:grid.csv", "Anywhere", "your own, by time"});
  table.add({"fixed:120", "Anywhere", "your own, in g/kWh"});
  return table.render(style) + '\n' +
         labelled(style, Tone::faint, "note",
                  "wattmark carbon regions country lists the countries. GB figures are from the "
                  "National Energy System Operator, CC BY 4.0.");
}

std::string ranking_text(const Ranking& ranking, const Style& style) {
  std::string text = schedule_text(ranking.schedules.at(0), style);
  const bool is_ranked = ranking.schedules.size() > 1;
  Table table({{"#"},
               {"Job", Kind::text, 5},
               {"Source", Kind::text, 6},
               {"PUE", Kind::number, 2},
               {"Now", Kind::number, 3},
               {"Best"},
               {"Start", Kind::whole_text, 4},
               {"Saving", Kind::number, 1}});
  std::vector<std::string> remarks;
  const auto add = [&](Tone tone, const char* label, const std::string& message) {
    const std::string line = labelled(style, tone, label, message);
    if (!is_in(line, remarks)) remarks.push_back(line);
  };
  for (const Diagnostic& warning : ranking.warnings)
    add(Tone::warning, "warning", warning.message());
  size_t place = 0;
  std::set<double> pues;
  for (const Schedule& plan : ranking.schedules) pues.insert(plan.source.pue);
  for (const Schedule& plan : ranking.schedules) {
    const std::string source = plan.source.varies ? plan.source.place : plan.source.source;
    table.add({plan.best ? std::to_string(++place) : "-", printable(plan.job), printable(source),
               pues.size() > 1 ? strf("{}", plan.source.pue) : "", grams(plan.now.carbon),
               plan.best ? grams(plan.best->carbon) : "-",
               plan.best ? local_date(plan.best->time) : "-", saving_in_words(plan)});
    for (const Diagnostic& warning : plan.warnings)
      add(Tone::warning, "warning", (is_ranked ? source + ": " : "") + warning.message());
    for (const Diagnostic& note : plan.notes) add(Tone::faint, "note", note.message());
  }
  if (is_ranked) text += '\n' + table.render(style);
  return remarks.empty() ? text : text + '\n' + join(remarks, "");
}

}  // namespace wattmark
