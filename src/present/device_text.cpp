// The tables of the GPU benchmarks.

#include "model/strf.hpp"
#include "present/summary_text.hpp"

namespace wattmark {
namespace {

using Kind = Table::Kind;

Table precision_table(const Summary& run) {
  Table table({{"Precision", Kind::whole_text},
               {"Speed"},
               {"Per watt", Kind::number, 6},
               {"Of peak", Kind::number, 5},
               {"Peak at its clock", Kind::number, 3},
               {"Of rated", Kind::number, 2},
               {"Tensor cores", Kind::whole_text, 4},
               {"Error", Kind::number, 7},
               {"", Kind::text, 1}});
  for (const std::string precision : kPrecisionNames) {
    const auto of = [&](const char* what) { return run.results[strf("{}_{}", precision, what)]; };
    const std::string* reason = find(run.results.absent, precision + "_flops");
    if (of("flops") == nullptr && reason == nullptr) continue;
    const Metric* tensor = of("tensor_cores");
    const Metric* error = of("error");
    const Metric* per_watt = of("flops_per_watt");
    Table::Cell efficiency = per_watt;
    if (per_watt != nullptr && per_watt->source == Source::estimated && run.gpus.empty())
      efficiency.text.insert(0, 1, '~');
    const char* uses_tensor = "";
    if (tensor != nullptr) uses_tensor = tensor->value > 0 ? "yes" : "no";
    table.add({precision, of("flops"), efficiency, of("share_of_observed_peak"), of("peak"),
               of("share_of_peak"), uses_tensor,
               error != nullptr ? strf("{:.1e}", error->value) : "",
               reason != nullptr ? printable(*reason) : ""});
  }
  return table;
}

Table card_table(const Summary& run) {
  std::vector<Table::Column> columns{{"GPU"}, {"UUID", Kind::text, 1}};
  for (const std::string& name : run.headline)
    columns.push_back({printable(name), Kind::number, columns.size() == 2 ? 8 : 4});
  Table table(columns);
  for (const GpuSummary& gpu : run.gpus) {
    if (run.headline.empty() || gpu.results[run.headline[0]] == nullptr) continue;
    std::vector<Table::Cell> row{std::to_string(gpu.facts.index), printable(gpu.facts.uuid)};
    for (const std::string& name : run.headline) row.emplace_back(gpu.results[name]);
    table.add(std::move(row));
  }
  return table;
}

}  // namespace

Named<Table> device_tables(const Summary& run) {
  Named<Table> tables;
  if (!run.tool || run.tool->name != "wattmark-gpu" || run.status != Status::ok) return tables;
  if (Table table = precision_table(run); !table.rows().empty())
    tables.emplace_back(run.name + ", by precision", table);
  if (Table table = card_table(run); table.rows().size() > 1)
    tables.emplace_back(run.name + ", by GPU", table);
  return tables;
}

bool is_by_precision(const Summary& run, std::string_view name) {
  if (!run.tool || run.tool->name != "wattmark-gpu") return false;
  for (const char* precision : kPrecisionNames) {
    for (const char* figure : {"flops", "flops_per_watt", "share_of_observed_peak", "peak",
                               "share_of_peak", "tensor_cores", "error", "order"}) {
      if (name == strf("{}_{}", precision, figure)) return true;
    }
  }
  return false;
}

std::string device_text(const Summary& run, const Style& style) {
  std::string text;
  for (const auto& [title, table] : device_tables(run))
    text += heading_text(style, title) + table.render_with_footnote(style);
  return text;
}

}  // namespace wattmark
