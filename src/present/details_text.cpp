#include <algorithm>
#include <tuple>

#include "model/strf.hpp"
#include "present/carbon_text.hpp"
#include "present/quantities.hpp"
#include "present/summary_text.hpp"
#include "present/table.hpp"

namespace wattmark {
namespace {

using Kind = Table::Kind;

/// Labels and printable values. What is not known is left out.
struct Facts {
  void add(std::string_view label, const std::string& text) {
    if (!text.empty()) rows.emplace_back(label, printable(text));
  }
  void add(std::string_view label, std::optional<int> count) {
    if (count) add(label, std::to_string(*count));
  }
  template <class Unit>
  void add(std::string_view label, const std::optional<Quantity<Unit>>& value,
           std::string_view unit) {
    if (value) add(label, quantity(value->value, unit));
  }

  Table table() const {
    Table table({{"", Kind::whole_text}, {"", Kind::text}});
    for (const auto& [label, value] : rows) table.add({label, value});
    return table;
  }

  Named<std::string> rows;
};

std::string results_text(const Results& results, const Style& style) {
  Named<std::string> by_reason;
  for (const auto& [name, reason] : results.absent) {
    const std::string* names = find(by_reason, reason);
    assign(by_reason, reason, names != nullptr ? *names + ", " + name : name);
  }
  std::string text = metrics_table(results, style).render_with_footnote(style);
  for (const auto& [reason, names] : by_reason)
    text += labelled(style, Tone::faint, "  absent", strf("{}: {}", names, reason));
  return text;
}

std::string source_in_brief(const Metric& metric) {
  const double share = metric.estimated_share.value_or(1);
  if (metric.source == Source::estimated && share < 1) return share_in_words(share) + " estimated";
  return kSourceNames.at(static_cast<size_t>(metric.source));
}

void add_provenance(const Provenance& from, Facts& facts) {
  for (const auto& [key, value] : from.tags) facts.add("Tag", strf("{}={}", key, value));
  facts.add("User", from.user);
  if (from.git)
    facts.add("Commit", from.git->commit + (from.git->dirty == true ? ", with changes" : ""));
  if (!from.slurm) return;
  facts.add("Slurm job", from.slurm->job);
  facts.add("  Array task", from.slurm->array_task);
  facts.add("  Account", from.slurm->account);
  facts.add("  Partition", from.slurm->partition);
}

Facts facts_of(const GpuFacts& gpu) {
  Facts facts;
  facts.add("UUID", gpu.uuid);
  facts.add("PCI address", gpu.pci_address);
  facts.add("Serial", gpu.serial);
  facts.add("Firmware", gpu.firmware);
  facts.add("Cores", gpu.cores);
  facts.add("Memory", gpu.memory, "B");
  facts.add("Power limit", gpu.power_limit, "W");
  facts.add("Default limit", gpu.default_power_limit, "W");
  facts.add("Top clock", gpu.max_clock, "Hz");
  facts.add("Clock set to", gpu.set_clock, "Hz");
  facts.add("Memory clock set to", gpu.set_memory_clock, "Hz");
  facts.add("Slows down at", gpu.slowdown_temperature, "C");
  facts.add("Best PCIe generation", gpu.max_pcie_generation);
  facts.add("Best PCIe width", gpu.max_pcie_width);
  return facts;
}

}  // namespace

Table metrics_table(const Results& results, const Style& style) {
  Table table({{"Metric", Kind::text},
               {"Value"},
               {"Uncertainty", Kind::number, 2},
               {"Source", Kind::whole_text, 1}});
  for (const auto& [name, metric] : results.metrics) {
    table.add({printable(name),
               {metric, style},
               notable_uncertainty(&metric).value_or("-"),
               source_in_brief(metric)});
  }
  return table;
}

Table host_facts(const Summary& run) {
  const Host& host = run.host;
  Facts facts;
  facts.add("Command", join(run.command, " "));
  for (const auto& [name, value] : run.parameters) facts.add("  " + printable(name), value);
  facts.add("Started", local_date(run.unix_start));
  add_provenance(run.provenance, facts);
  facts.add("Host", host.name);
  facts.add("CPU", host.cpu_model);
  facts.add("CPUs", host.cpu_count);
  facts.add("Usable CPUs", host.usable_cpu_count);
  facts.add("Memory", host.memory, "B");
  facts.add("Governor", host.governor);
  facts.add("Kernel", host.kernel);
  facts.add("Virtualisation", host.virtualization);
  facts.add("GPU driver", host.driver);
  return facts.table();
}

Table gpu_facts(const std::vector<GpuSummary>& gpus) {
  std::vector<Table::Column> columns{{"", Kind::whole_text}};
  std::vector<Named<std::string>> kinds;
  std::vector<std::string> labels;
  for (const GpuSummary& gpu : gpus) {
    GpuFacts shared = gpu.facts;
    shared.uuid = shared.pci_address = shared.serial = "";
    Named<std::string> facts{{"Name", printable(shared.name)}};
    append(facts, facts_of(shared).rows);
    if (const auto same = std::ranges::find(kinds, facts); same != kinds.end()) {
      columns[same - kinds.begin() + 1].heading += strf(", {}", gpu.facts.index);
      continue;
    }
    kinds.push_back(facts);
    columns.push_back({strf("GPU {}", gpu.facts.index), Kind::text});
    for (const auto& [label, value] : facts) {
      if (!is_in(label, labels)) labels.push_back(label);
    }
  }
  Table table(columns);
  for (const std::string& label : labels) {
    std::vector<Table::Cell> row{label};
    for (const Named<std::string>& facts : kinds) {
      const std::string* value = find(facts, label);
      row.emplace_back(value != nullptr ? *value : "");
    }
    table.add(std::move(row));
  }
  return table;
}

std::vector<std::string> remarks_on_gpus(const Summary& run) {
  if (run.gpus.empty()) return {};
  const GpuSummary& first = run.gpus[0];
  std::vector<std::string> rates;
  for (const auto& [label, rated_kind, observed_kind] :
       {std::tuple("FP64", metric::kGpuPeakFp64Rated, metric::kGpuPeakFp64Observed),
        std::tuple("FP32", metric::kGpuPeakFp32Rated, metric::kGpuPeakFp32Observed),
        std::tuple("tensor", metric::kGpuPeakTensorRated, metric::kGpuPeakTensorObserved)}) {
    const Metric* rated = first.results[rated_kind];
    const Metric* observed = first.results[observed_kind];
    if (rated == nullptr || observed == nullptr) continue;
    rates.push_back(
        strf("{} {} ({})", label, figures(observed->value / 1e12), figures(rated->value / 1e12)));
  }
  std::vector<std::string> remarks;
  if (!rates.empty()) {
    remarks.push_back(strf("Peak TFLOP/s that GPU {} could give, at the observed (rated) clock: {}",
                           first.facts.index, join(rates, ", ")));
  }
  const std::string* reason = run.results.why_absent(metric::kGpuTensorActivityMean);
  if (reason != nullptr && !run.origin && run.results[metric::kGpuEnergy] != nullptr) {
    remarks.push_back("Kinds of core used are unknown: " + *reason);
  }
  return remarks;
}

std::string details_text(const Summary& run, const Style& style) {
  std::string text = advice_text(run, style, kMostAdvice, run.advice.size());
  if (!text.empty()) text = heading_text(style, "More advice") + text;
  text += heading_text(style, "Run") + host_facts(run).render(style) + '\n' +
          results_text(run.results, style);
  for (const std::string& remark : remarks_on_gpus(run))
    text += labelled(style, Tone::faint, "  note", remark);
  for (const GpuSummary& gpu : run.gpus) {
    text += heading_text(style, strf("GPU {} {}", gpu.facts.index, gpu.facts.name));
    text += facts_of(gpu.facts).table().render(style) + '\n' + results_text(gpu.results, style);
  }
  if (!run.carbon_slots.empty()) text += heading_text(style, "Slots") + slots_text(run, style);
  for (const PhaseSummary& phase : run.phases) {
    text += heading_text(style, "Phase " + phase.name) + results_text(phase.results, style);
  }
  return text;
}

}  // namespace wattmark
