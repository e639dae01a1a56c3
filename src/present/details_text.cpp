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

  std::string render(const Style& style) const { return table_.render(style); }

 private:
  Table table_{{{"", Kind::whole_text}, {"", Kind::text}}};
};

std::string heading(const Style& style, const std::string& text) {
  return strf("\n{}\n", style.paint(Tone::strong, shortened(printable(text), style.width)));
}

std::string results_text(const Results& results, const Style& style) {
  Table table({{"Metric", Kind::text}, {"Value"}, {"Source", Kind::whole_text, 1}});
  for (const auto& [name, metric] : results.metrics) {
    table.add({printable(name), with_interval(metric, style),
               kSourceNames.at(static_cast<size_t>(metric.source))});
  }
  Named<std::vector<std::string>> by_reason;
  for (const auto& [name, reason] : results.absent) {
    auto group = by_reason.begin();
    while (group != by_reason.end() && group->first != reason) ++group;
    if (group == by_reason.end())
      group = by_reason.emplace(group, reason, std::vector<std::string>());
    group->second.push_back(name);
  }
  std::string text = table.render(style);
  for (const auto& [reason, names] : by_reason) {
    text += labelled(style, Tone::faint, "  absent", strf("{}: {}", join(names, ", "), reason));
  }
  return text;
}

std::string host_text(const Summary& run, const Style& style) {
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
  return facts.render(style);
}

std::string gpu_text(const GpuFacts& gpu, const Style& style) {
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
  return facts.render(style);
}

}  // namespace

std::string details_text(const Summary& run, const Style& style) {
  std::string text =
      heading(style, "Run") + host_text(run, style) + '\n' + results_text(run.results, style);
  for (const GpuSummary& gpu : run.gpus) {
    text += heading(style, strf("GPU {} {}", gpu.facts.index, gpu.facts.name));
    text += gpu_text(gpu.facts, style) + '\n' + results_text(gpu.results, style);
  }
  if (!run.carbon_slots.empty()) text += heading(style, "Slots") + slots_text(run, style);
  for (const PhaseSummary& phase : run.phases) {
    text += heading(style, "Phase " + phase.name) + results_text(phase.results, style);
  }
  return text;
}

}  // namespace wattmark
