#include "compare/normalise.hpp"

#include "analysis/peak_rates.hpp"
#include "compare/matching.hpp"
#include "meters/statistics.hpp"
#include "model/strf.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

Metric constant(double value) {
  return {.value = value, .values = {value}};
}

/// Trial by trial if both have the same trials, and otherwise by the mean.
std::optional<Metric> combined(std::optional<Metric> metric, const std::optional<Metric>& by,
                               bool multiplies) {
  if (!metric || !by) return std::nullopt;
  for (size_t i = 0; i < metric->values.size(); ++i) {
    const double factor = by->values.size() == metric->values.size() ? by->values[i] : by->value;
    if (!(factor > 0)) return std::nullopt;
    metric->values[i] *= multiplies ? factor : 1 / factor;
  }
  metric->value = mean(metric->values);
  metric->partial = metric->partial || by->partial;
  return metric;
}

std::optional<Metric> mean_power(const Summary& run) {
  return combined(trials_of(run, metric::kEnergy), trials_of(run, metric::kWallTime), false);
}

/// The precision that the manifest states, or else, as in 0.2.0, the one in the metric's name.
std::string precision_of(const Summary& run, std::string_view name) {
  const std::string* parameter = find(run.parameters, "precision");
  const std::string hint = lower_case(
      strf("{} {} {}", traits_of(run).precision, name, parameter != nullptr ? *parameter : ""));
  std::string precision = "fp32";
  size_t first = std::string::npos;
  for (const auto& [word, meant] : {std::pair("fp64", "fp64"),
                                    {"fp32", "fp32"},
                                    {"fp16", "tensor"},
                                    {"bf16", "tensor"},
                                    {"tensor", "tensor"}}) {
    if (hint.find(word) >= first) continue;
    first = hint.find(word);
    precision = meant;
  }
  return precision;
}

/// The metric in which wattmark-gpu gives this rate as a share of the peak. Empty if there is none.
std::string own_share_of_peak(std::string_view rate) {
  for (const std::string precision : kPrecisionNames) {
    if (rate == precision + "_flops") return precision + "_share_of_peak";
  }
  for (const std::string kernel : {"copy", "triad"}) {
    if (rate == kernel + "_bandwidth") return kernel + "_share_of_peak";
  }
  return "";
}

std::optional<double> peak_of(const Summary& run, std::string_view precision) {
  double peak = 0;
  for (const GpuSummary& gpu : run.gpus) {
    for (const PeakRate& rate : peak_rates(gpu.facts)) {
      if (rate.precision != precision) continue;
      if (!rate.operations_per_cycle || !rate.rated_clock) return std::nullopt;
      peak += *rate.operations_per_cycle * rate.rated_clock->value;
    }
  }
  return peak > 0 ? std::optional(peak) : std::nullopt;
}

std::optional<double> flops_in(std::string_view unit) {
  const std::string lowered = lower_case(unit);
  double scale = 1;
  for (const std::string prefix : {"", "k", "m", "g", "t", "p"}) {
    if (lowered == prefix + "flop/s" || lowered == prefix + "flops") return scale;
    scale *= 1000;
  }
  return std::nullopt;
}

/// Only a label: "J/frame" for "frame/s", and "W per fps" for "fps".
std::string unit_of_power_over(const std::string& rate) {
  if (rate == "1/s") return "J";
  return rate.ends_with("/s") ? "J/" + rate.substr(0, rate.size() - 2) : "W per " + rate;
}

}  // namespace

bool is_cost(const Metric& metric) {
  return metric.role == MetricRole::power || (metric.total && metric.role != MetricRole::amount);
}

bool is_changed_by(Basis basis, std::string_view name, const Metric& metric, bool is_speed) {
  const bool costs = is_cost(metric);
  switch (basis) {
    case Basis::reference: return false;
    case Basis::gpu: return is_speed || costs;
    case Basis::unit:
      return name == metric::kWallTime.name || metric.role == MetricRole::cpu_time ||
             (costs && metric.total);
    default: return is_speed && !costs;
  }
}

std::optional<Metric> normalised(const Summary& run, std::string_view name, Basis basis) {
  std::optional<Metric> metric = trials_of(run, name);
  if (!metric) return std::nullopt;
  const bool multiplies = metric->better == Better::lower && !is_cost(*metric);
  const bool is_speed = metric->role == MetricRole::time || metric->role == MetricRole::rate;
  // A speed per watt or per GPU is higher or lower, and not faster or slower.
  if (is_speed && basis != Basis::unit) metric->role = MetricRole::level;
  const auto by = [&](const std::optional<Metric>& amount, std::string_view unit) {
    metric->unit = strf("{} {} {}", metric->unit, multiplies ? "x" : "per", unit);
    if (metric->unit == "s x W") {
      metric->unit = "J";
      metric->role = MetricRole::amount;
    }
    return combined(metric, amount, multiplies);
  };
  if (basis == Basis::watt) return by(mean_power(run), "W");
  if (basis == Basis::joule) return by(trials_of(run, metric::kEnergy), "J");
  if (basis == Basis::gpu) return by(constant(static_cast<double>(run.gpus.size())), "GPU");
  if (basis == Basis::unit) {
    if (!run.work) return std::nullopt;
    metric->unit += '/' + run.work->unit;
    return combined(metric, constant(run.work->amount), false);
  }
  // The GPU benchmarks know which cores did the work.
  if (const std::string share = own_share_of_peak(name); run.results[share] != nullptr)
    return trials_of(run, share);
  if (metric->unit == "%") return metric;
  const std::string precision = precision_of(run, name);
  const std::optional<double> peak = peak_of(run, precision);
  if (!peak) return std::nullopt;
  const std::optional<double> scale = flops_in(metric->unit);
  if (!scale) return by(constant(*peak / 1e12), strf("peak {} TFLOP/s", precision));
  metric->unit = strf("% of {} peak", precision);
  return combined(metric, constant(*peak / *scale / 100), false);
}

std::string_view name_of_time_on(Basis basis) {
  switch (basis) {
    case Basis::watt: return "energy for the same work";
    case Basis::joule: return "energy-delay product";
    case Basis::gpu: return "GPU time";
    case Basis::peak: return "time at the same peak rate";
    default: return "";
  }
}

std::string_view requirement_of(Basis basis) {
  switch (basis) {
    case Basis::gpu: return "a GPU";
    case Basis::unit: return "a run made with --work";
    case Basis::peak: return "a GPU whose peak is known";
    default: return "an energy figure";
  }
}

bool is_fixed_work(const Summary& run, std::string_view headline) {
  const Metric* speed = run.results[headline];
  return speed == nullptr || speed->role != MetricRole::rate || speed->better != Better::higher ||
         run.origin.has_value();
}

std::optional<Metric> energy_for_same_work(const Summary& run, std::string_view headline) {
  if (is_fixed_work(run, headline)) return trials_of(run, metric::kEnergy);
  const std::optional<Metric> rate = trials_of(run, headline);
  std::optional<Metric> energy = combined(mean_power(run), rate, false);
  if (energy && rate) energy->unit = unit_of_power_over(rate->unit);
  return energy;
}

}  // namespace wattmark
