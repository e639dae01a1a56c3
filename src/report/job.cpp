#include "report/job.hpp"

#include "model/strf.hpp"
#include "present/summary_text.hpp"

namespace wattmark {

void add_job_summary(const SpanningJob& job, size_t most_nodes, const Style& style,
                     Document& page) {
  const Summary& whole = job.whole;
  const bool is_ok = whole.status == Status::ok;
  page.add(Paragraph{is_ok ? Tone::good : Tone::bad, whole.name,
                     strf("{}, {}", outcome_of(whole), join(circumstances_of(whole), ", ")), true});
  page.add(headline_table(whole, style));
  page.add_warnings(whole.warnings);
  page.add_advice(whole.advice, 0, kMostAdvice);
  if (job.nodes.empty()) return;
  std::vector<SpanningJob::Share> shown = job.nodes;
  if (shown.size() > most_nodes) {
    std::ranges::stable_sort(shown, std::greater(), &SpanningJob::Share::share);
    shown.resize(most_nodes);
  }
  Table table({{"Node", Table::Kind::node}, {"Energy"}, {"Power"}, {"Share"}});
  for (const SpanningJob::Share& node : shown) {
    const Metric energy = in_units_for(
        {.value = node.energy.value, .unit = "J", .partial = node.partial}, energy_of(whole));
    table.add({printable(node.host), &energy, quantity(node.power.value, "W"),
               strf("{:.1f}%", node.share * 100)});
  }
  page.add(Heading{shown.size() < job.nodes.size()
                       ? strf("The {} nodes that used the most", shown.size())
                       : "Each node's share"});
  page.add(table);
}

}  // namespace wattmark
