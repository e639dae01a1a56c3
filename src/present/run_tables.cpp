// The tables of one run: its GPUs and its phases.

#include <algorithm>

#include "meters/timeline.hpp"
#include "model/strf.hpp"
#include "present/quantities.hpp"
#include "present/summary_text.hpp"

namespace wattmark {
namespace {

Table::Cell energy_cell(const Summary& run, const Metric* energy) {
  if (energy == nullptr) return energy;
  const Metric shown = in_units_for(*energy, energy_of(run));
  return &shown;
}

Table::Cell time_of_each(const Results& results) {
  Table::Cell cell = results[metric::kTimePerEntry];
  if (const Metric* spread = results[metric::kTimePerEntrySpread])
    cell.text += strf(" (sd {})", quantity(spread->value, "s"));
  return cell;
}

}  // namespace

Joules energy_of(const Summary& run) {
  return Joules(run.results.value_or_zero(metric::kEnergy));
}

Table::Cell highest_of_trials(const Metric* metric) {
  if (metric == nullptr || metric->values.empty()) return metric;
  Metric most = *metric;
  most.value = *std::ranges::max_element(most.values);
  return Table::Cell(&most);
}

Table gpu_table(const Summary& run) {
  Table table({{"GPU"},
               {"Name", Table::Kind::text, 3},
               {"Energy"},
               {"Power", Table::Kind::number, 8},
               {"Use", Table::Kind::number, 7},
               {"Memory", Table::Kind::number, 2},
               {"Clock", Table::Kind::number, 1},
               {"Temp", Table::Kind::number, 6},
               {"Hotspot", Table::Kind::number, 2},
               {"Throttled", Table::Kind::number, 5},
               {"Cores", Table::Kind::whole_text, 4}});
  for (const GpuSummary& gpu : run.gpus) {
    const Results& results = gpu.results;
    const Metric* throttled = results[metric::kGpuThrottledTime];
    table.add({std::to_string(gpu.facts.index), short_name(gpu.facts) + (gpu.lost ? " (lost)" : ""),
               energy_cell(run, results[metric::kGpuEnergy]), results[metric::kGpuPowerMean],
               results[metric::kGpuUtilizationMean],
               highest_of_trials(results[metric::kGpuMemoryUsedMax]),
               results[metric::kGpuClockMean],
               highest_of_trials(results[metric::kGpuTemperatureMax]),
               highest_of_trials(results[metric::kGpuHotspotMax]),
               throttled != nullptr && throttled->value > 0 ? throttled : nullptr,
               printable(join(gpu.cores_used, ", "))});
  }
  return table;
}

Table phase_table(const Summary& run, size_t most) {
  Table table({{"Phase", Table::Kind::text},
               {"Count", Table::Kind::number, 8},
               {"Time"},
               {"Energy", Table::Kind::number, 8},
               {"Carbon", Table::Kind::number, 3},
               {"Time each", Table::Kind::number, 4},
               {"Energy each", Table::Kind::number, 5},
               {"Per unit", Table::Kind::number, 6},
               {"GPU uncertainty", Table::Kind::number, 7},
               {"GPU power", Table::Kind::number, 1},
               {"GPU use", Table::Kind::number, 2}});
  for (size_t i = 0; i < std::min(run.phases.size(), most); ++i) {
    const PhaseSummary& phase = run.phases[i];
    const Results& results = phase.results;
    const bool repeats = phase.count > 1 && phase.name != kNoPhase;
    table.add({shortened(printable(phase.name), 40),
               repeats ? quantity(phase.count.value_or(0), "") : "-", results[metric::kWallTime],
               energy_cell(run, results[metric::kEnergy]), results[metric::kCarbon],
               time_of_each(results), energy_cell(run, results[metric::kEnergyPerEntry]),
               results[metric::kEnergyPerUnit],
               notable_uncertainty(results[metric::kGpuEnergy]).value_or("-"),
               results[metric::kGpuPowerMean], results[metric::kGpuUtilizationMean]});
  }
  return table;
}

std::string short_name(const GpuFacts& gpu) {
  return printable(gpu.name.starts_with("NVIDIA ") ? gpu.name.substr(7) : gpu.name);
}

}  // namespace wattmark
