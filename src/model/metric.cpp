#include "model/metric.hpp"

#include <algorithm>

namespace wattmark {
namespace {

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return is_in(word, words);
}

/// People write a rate in endless ways (fps, it/s, tokens per second), so only the units that are
/// known not to be rates are listed, and all others are treated alike.
MetricRole usual_role(const Metric& figure) {
  if (is_among(figure.unit, {"h", "min", "s", "ms", "us", "ns"}))
    return figure.better == Better::lower ? MetricRole::time : MetricRole::amount;
  if (is_among(figure.unit, {"J", "kJ", "Wh", "kWh", "g", "kg", "B"})) return MetricRole::amount;
  if (is_among(figure.unit, {"", "%", "dB", "C", "W"})) return MetricRole::level;
  return figure.better == Better::higher ? MetricRole::rate : MetricRole::level;
}

}  // namespace

const MetricKind* built_in_metric(std::string_view name) {
  const auto* found = std::ranges::find(metric::kAll, name, &MetricKind::name);
  return found != metric::kAll.end() ? found : nullptr;
}

bool is_reserved_name(std::string_view name) {
  // This list may never grow, since users' metrics already have other names.
  return name.starts_with("gpu_") ||
         is_among(name, {"wall_time", "cpu_time", "monitor_cpu_time", "max_rss", "energy",
                         "cpu_energy", "cpu_temperature_max", "cpu_package_energy", "dram_energy",
                         "platform_energy", "carbon", "embodied_carbon", "time_per_unit",
                         "energy_per_unit", "carbon_per_unit"});
}

std::string name_for_reported(const std::string& name) {
  return is_reserved_name(name) ? "workload_" + name : name;
}

void identify(std::string_view name, Metric& figure) {
  const MetricKind* kind = built_in_metric(name);
  const bool is_workloads =
      figure.role == MetricRole::efficiency || (figure.source == Source::reported && !figure.total);
  figure.is_built_in = kind != nullptr && (is_reserved_name(name) || !is_workloads);
  if (figure.is_built_in) {
    figure.role = kind->role;
  } else if (figure.role == MetricRole::unstated) {
    figure.role = usual_role(figure);
  }
}

void Results::add(std::string_view name, Metric figure) {
  identify(name, figure);
  metrics.emplace_back(name, std::move(figure));
}

const Metric* Results::operator[](const MetricKind& kind) const {
  const Metric* found = find(metrics, kind.name);
  return found != nullptr && found->is_built_in ? found : nullptr;
}

double Results::value_or_zero(const MetricKind& kind) const {
  const Metric* found = (*this)[kind];
  return found != nullptr ? found->value : 0;
}

double Results::total_or_zero(const MetricKind& kind) const {
  const Metric* found = (*this)[kind];
  return found != nullptr ? found->total.value_or(0) : 0;
}

double Results::estimated_share() const {
  const Metric* energy = (*this)[metric::kEnergy];
  if (energy == nullptr) return 0;
  if (energy->estimated_share) return *energy->estimated_share;
  if (energy->source != Source::estimated) return 0;
  const Metric* cpu = (*this)[metric::kCpuEnergy];
  const bool is_cpus = cpu != nullptr && cpu->source == Source::estimated && energy->value > 0;
  return is_cpus ? std::min(cpu->value / energy->value, 1.0) : 1;
}

}  // namespace wattmark
