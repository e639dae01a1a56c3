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

}  // namespace

Table set_table(const SetSummary& set, bool with_paths) {
  const bool has_one_host = are_of_one_host(set.runs);
  // The path is what the next command needs, so it is never cut.
  Table table({{"Run", Kind::whole_text},
               {"Name", Kind::text, 2},
               {"Host", Kind::text, 4},
               {"Started", Kind::whole_text, 1},
               {"Status", Kind::whole_text, 8},
               {"Time", Kind::number, 7},
               {"Energy", Kind::number, 6},
               {"Carbon", Kind::number, 5},
               {"Warnings", Kind::number, 3}});
  for (const Summary& run : set.runs) {
    table.add({printable(with_paths ? run.path : last_two_parts(run.path)),
               shortened(printable(run.name), 40), has_one_host ? "" : printable(run.host.name),
               local_date(run.unix_start), kStatusNames.at(static_cast<size_t>(run.status)),
               run.results[metric::kWallTime], run.results[metric::kEnergy],
               run.results[metric::kCarbon],
               run.warnings.empty() ? "" : std::to_string(run.warnings.size())});
  }
  return table;
}

std::string total_in_words(const SetSummary& set) {
  const Metric* energy = set.totals[metric::kEnergy];
  const Metric* carbon = set.totals[metric::kCarbon];
  const Metric* cost = set.totals[metric::kEnergyCost];
  if (energy == nullptr || set.runs.size() < 2) return "";
  return strf("{} ({}) and {} of carbon{}, over {}", brief(energy),
              quantity(energy->value / 3600, "Wh"),
              carbon != nullptr ? brief(carbon) : "an unknown amount",
              cost != nullptr ? ", costing " + brief(cost) : "", energy->covers);
}

std::string set_text(const SetSummary& set, const Style& style) {
  std::string text = set_table(set, true).render(style);
  if (const std::string total = total_in_words(set); !total.empty())
    text += '\n' + labelled(style, Tone::strong, "Total", total);
  for (const Diagnostic& warning : set.warnings)
    text += labelled(style, Tone::warning, "warning", warning.message());
  return text;
}

}  // namespace wattmark
