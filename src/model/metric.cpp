#include "model/metric.hpp"

#include <algorithm>

namespace wattmark {

bool is_built_in_metric(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"wall_time", "cpu_time", "monitor_cpu_time", "max_rss", "energy", "cpu_energy",
       "cpu_temperature_max", "cpu_package_energy", "dram_energy", "platform_energy", "carbon",
       "embodied_carbon", "time_per_unit", "energy_per_unit", "carbon_per_unit"});
  return name.starts_with("gpu_") || std::find(kNames.begin(), kNames.end(), name) != kNames.end();
}

bool is_workloads_metric(std::string_view name, const Metric& metric) {
  const bool may_be_ours = name == "carbon_intensity" || name == "energy_cost" || name == "sci";
  return may_be_ours ? metric.source == Source::reported && !metric.total
                     : !is_built_in_metric(name);
}

}  // namespace wattmark
