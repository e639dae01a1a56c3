#include <algorithm>

#include "model/strf.hpp"
#include "present/quantities.hpp"
#include "present/summary_text.hpp"
#include "present/table.hpp"

namespace wattmark {

std::string set_text(const SetSummary& set, const Style& style) {
  using Kind = Table::Kind;
  const bool has_one_host = std::all_of(set.runs.begin(), set.runs.end(), [&](const Summary& run) {
    return run.host.name == set.runs[0].host.name;
  });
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
    table.add({printable(run.path), shortened(printable(run.name), 40),
               has_one_host ? "" : printable(run.host.name), local_date(run.unix_start),
               kStatusNames.at(static_cast<size_t>(run.status)), brief(run.results["wall_time"]),
               brief(run.results["energy"]), brief(run.results["carbon"]),
               run.warnings.empty() ? "" : std::to_string(run.warnings.size())});
  }
  std::string text = table.render(style);
  if (const Metric* energy = set.totals["energy"]; energy != nullptr && set.runs.size() > 1) {
    text += '\n' + labelled(style, Tone::strong, "Total",
                            strf("{} ({}) and {} of carbon{}, over {}", brief(energy),
                                 quantity(energy->value / 3600, "Wh"),
                                 set.totals["carbon"] != nullptr ? brief(set.totals["carbon"])
                                                                 : "an unknown amount",
                                 set.totals["energy_cost"] != nullptr
                                     ? ", costing " + brief(set.totals["energy_cost"])
                                     : "",
                                 energy->covers));
  }
  for (const Remark& warning : set.warnings)
    text += labelled(style, Tone::warning, "warning", warning.message);
  return text;
}

}  // namespace wattmark
