#include <algorithm>

#include "model/strf.hpp"
#include "present/carbon_text.hpp"
#include "present/quantities.hpp"
#include "present/summary_text.hpp"
#include "present/table.hpp"

namespace wattmark {
namespace {

using Kind = Table::Kind;

class Facts {
 public:
  void add(std::string_view label, const std::string& text) {
    if (!text.empty()) table_.add({std::string(label), printable(text)});
  }
  void add(std::string_view label, std::optional<int> count) {
    if (count) add(label, std::to_string(*count));
  }
  template <class Unit>
  void add(std::string_view label, const std::optional<Quantity<Unit>>& value,
           std::string_view unit) {
    if (value) add(label, quantity(value->value, unit));
  }

  const Table& table() const { return table_; }

 private:
  Table table_{{{"", Kind::whole_text}, {"", Kind::text}}};
};

std::string heading(const Style& style, const std::string& text) {
  return strf("\n{}\n", style.paint(Tone::strong, shortened(printable(text), style.width)));
}

std::string results_text(const Results& results, const Style& style) {
  Named<std::vector<std::string>> by_reason;
  for (const auto& [name, reason] : results.absent) {
    auto group = by_reason.begin();
    while (group != by_reason.end() && group->first != reason) ++group;
    if (group == by_reason.end())
      group = by_reason.emplace(group, reason, std::vector<std::string>());
    group->second.push_back(name);
  }
  std::string text = metrics_table(results, style).render(style);
  for (const auto& [reason, names] : by_reason) {
    text += labelled(style, Tone::faint, "  absent", strf("{}: {}", join(names, ", "), reason));
  }
  return text;
}

Table facts_of(const GpuFacts& gpu) {
  Facts facts;
  facts.add("UUID", gpu.uuid);
  facts.add("PCI address", gpu.pci_address);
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
  return facts.table();
}

}  // namespace

Table metrics_table(const Results& results, const Style& style) {
  Table table({{"Metric", Kind::text},
               {"Value"},
               {"Uncertainty", Kind::number, 2},
               {"Source", Kind::whole_text, 1}});
  for (const auto& [name, metric] : results.metrics) {
    table.add({printable(name), with_interval(metric, style), notable_uncertainty(&metric),
               kSourceNames.at(static_cast<size_t>(metric.source))});
  }
  return table;
}

Table host_facts(const Summary& run) {
  const Host& host = run.host;
  Facts facts;
  facts.add("Command", join(run.command, " "));
  for (const auto& [name, value] : run.parameters) facts.add("  " + printable(name), value);
  facts.add("Started", local_date(run.unix_start));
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
  std::vector<std::pair<Table, std::string>> kinds;
  for (const GpuSummary& gpu : gpus) {
    GpuFacts shared = gpu.facts;
    shared.uuid = shared.pci_address = "";
    const Table own = facts_of(shared);
    Table facts({});
    facts.add({"Name", printable(shared.name)});
    for (const std::vector<std::string>& row : own.rows()) facts.add(row);
    const auto same = std::ranges::find_if(
        kinds, [&](const auto& kind) { return kind.first.rows() == facts.rows(); });
    if (same == kinds.end()) {
      kinds.emplace_back(facts, strf("GPU {}", gpu.facts.index));
    } else {
      same->second += strf(", {}", gpu.facts.index);
    }
  }
  std::vector<Table::Column> columns{{"", Kind::whole_text}};
  Named<std::vector<std::string>> rows;
  for (const auto& [facts, label] : kinds) {
    for (const std::vector<std::string>& fact : facts.rows()) {
      const std::vector<std::string>* known = find(rows, fact[0]);
      std::vector<std::string> row =
          known != nullptr ? *known : std::vector<std::string>(kinds.size() + 1);
      row[0] = fact[0];
      row[columns.size()] = fact[1];
      assign(rows, fact[0], row);
    }
    columns.push_back({label, Kind::text});
  }
  Table table(columns);
  for (const auto& [label, row] : rows) table.add(row);
  return table;
}

std::string details_text(const Summary& run, const Style& style) {
  std::string text = heading(style, "Run") + host_facts(run).render(style) + '\n' +
                     results_text(run.results, style);
  for (const GpuSummary& gpu : run.gpus) {
    text += heading(style, strf("GPU {} {}", gpu.facts.index, gpu.facts.name));
    text += facts_of(gpu.facts).render(style) + '\n' + results_text(gpu.results, style);
  }
  if (!run.carbon_slots.empty()) text += heading(style, "Slots") + slots_text(run, style);
  for (const PhaseSummary& phase : run.phases) {
    text += heading(style, "Phase " + phase.name) + results_text(phase.results, style);
  }
  return text;
}

}  // namespace wattmark
