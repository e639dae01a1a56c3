#include "report/project.hpp"

#include <set>

#include "model/strf.hpp"
#include "present/summary_text.hpp"
#include "report/scales.hpp"
#include "sets/groups.hpp"
#include "text/numbers.hpp"

namespace wattmark {
namespace {

constexpr size_t kMostGroupRows = 20;
constexpr size_t kMostTagTables = 4;
constexpr size_t kMonthsNamed = 4;

double energy_of_group(const RunGroup& group) {
  return group.totals.total_or_zero(metric::kEnergy);
}

/// Counted from the year 0, so that a month with no runs leaves a gap.
double month_number(const std::string& month) {
  return parse_number(month.substr(0, 4)).value_or(0) * 12 +
         parse_number(month.substr(5)).value_or(0);
}

void add_months(const SetSummary& set, Document& page) {
  std::vector<RunGroup> months = group_by(set, "month");
  if (months.size() < 2) return;
  page.add(Heading{"By month"});
  const Table table = group_table("Month", months);
  std::erase_if(months, [](const RunGroup& group) {
    return group.value.size() != std::string_view("2026-03").size();
  });
  if (months.size() >= 2) {
    const Scale scale =
        energy_scale(energy_of_group(std::ranges::max(months, {}, energy_of_group)));
    Plot plot{"Energy by month", "", axis_label("Energy", scale), {{Plot::Layer::Shape::columns}}};
    const double apart =
        (month_number(months.back().value) - month_number(months[0].value)) / kMonthsNamed;
    for (const RunGroup& month : months) {
      const double place = month_number(month.value);
      const Joules energy(energy_of_group(month));
      plot.layers[0].dots.push_back({place, energy.value / scale.size,
                                     strf("{}: {}", month.value, energy_in_words(energy, energy))});
      if (plot.x_names.empty() || place - plot.x_names.back().second >= apart)
        plot.x_names.emplace_back(month.value, place);
    }
    page.add(std::move(plot));
  }
  page.add(table);
}

/// Returns false if all the runs have one value, which would say nothing.
bool add_groups(const SetSummary& set, const std::string& key, const std::string& name,
                Document& page) {
  std::vector<RunGroup> groups = group_by(set, key);
  if (groups.size() < 2) return false;
  std::ranges::stable_sort(groups, std::greater(), energy_of_group);
  page.add(Heading{"By " + name});
  page.add(group_table("", groups, kMostGroupRows));
  if (groups.size() > kMostGroupRows)
    page.add(Paragraph{
        Tone::faint, "note",
        strf("These are the largest of {}. list --by {} has them all.", groups.size(), key)});
  return true;
}

}  // namespace

void add_footprint(const SetSummary& set, const Statement& statement, Document& page) {
  page.add(Heading{"Footprint"});
  page.add(Paragraph{Tone::plain, "", join(statement.findings, " ")});
  page.add(Paragraph{Tone::plain, "", join(statement.assumptions, " ")});
  add_months(set, page);
}

Document page_of_project(const std::string& title, const SetSummary& set,
                         const Statement& statement) {
  Document page{"Footprint of " + title};
  const std::vector<std::string>& findings = statement.findings;
  page.add(Paragraph{Tone::strong, "", findings[0], true});
  page.add_warnings(statement.warnings);
  page.add(Paragraph{Tone::plain, "", join({findings.begin() + 1, findings.end()}, " ")});
  page.add(Paragraph{Tone::plain, "Assumptions", join(statement.assumptions, " ")});
  add_months(set, page);
  for (const char* key : {"name", "status", "user", "account"}) add_groups(set, key, key, page);
  add_groups(set, "gpu", "GPU model", page);
  std::set<std::string> tags;
  for (const Summary& run : set.runs) {
    for (const auto& each : run.provenance.tags) tags.insert(each.first);
  }
  size_t tables = 0;
  for (const std::string& tag : tags) {
    if (tables < kMostTagTables && add_groups(set, tag, "the tag " + tag, page)) ++tables;
  }
  return page;
}

}  // namespace wattmark
