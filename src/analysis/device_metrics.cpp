#include "analysis/metrics.hpp"
#include "analysis/peak_rates.hpp"
#include "meters/statistics.hpp"
#include "model/strf.hpp"

namespace wattmark {
namespace {

/// Bytes a second in one direction of one lane, after the line code, by generation.
constexpr std::array kLaneRates{0.25e9, 0.5e9, 8e9 / 8.125, 16e9 / 8.125, 32e9 / 8.125, 7.5625e9};

/// 0 if it is not known.
double pcie_rate(double generation, double width) {
  if (generation < 1 || generation > static_cast<double>(kLaneRates.size())) return 0;
  return kLaneRates.at(static_cast<size_t>(generation) - 1) * width;
}

Metric estimate(double value, const char* unit, std::string covers) {
  return {.value = value,
          .unit = unit,
          .source = Source::estimated,
          .values = {value},
          .covers = std::move(covers)};
}

Metric as_share(Metric rate, double whole) {
  for (double& value : rate.values) value *= 100 / whole;
  return {mean(rate.values), "%",         Better::higher,
          Source::estimated, rate.values, confidence_interval(rate.values)};
}

class Card {
 public:
  Card(const RunAccumulator& recorded, size_t position, const Named<std::vector<Scope>>& phases,
       Results& results)
      : recorded_(recorded),
        position_(position),
        gpu_(recorded.gpus[position]),
        phases_(phases),
        results_(results) {}

  void add_peak(const std::string& precision) {
    const Metric* found = results_[precision + "_flops"];
    if (found == nullptr) return;
    const Metric rate = *found;
    const Metric* tensor = results_[precision + "_tensor_cores"];
    const std::optional<PeakRate> peak =
        peak_rate(gpu_.facts, multiprocessors(), precision, tensor != nullptr && tensor->value > 0);
    if (!peak || !peak->operations_per_cycle) {
      const char* reason = gpu_.facts.is_sliced() && !multiprocessors()
                               ? "the size of the job's part of this card is not known"
                               : "this card's peak is not known";
      results_.add_absent(precision + "_share_of_observed_peak", reason);
      results_.add_absent(precision + "_share_of_peak", reason);
      return;
    }
    if (const std::optional<double> clock = gauge(precision, Channel::clock); clock > 0.0) {
      const double observed = *peak->operations_per_cycle * clock.value_or(0);
      results_.add(precision + "_share_of_observed_peak", as_share(rate, observed));
      results_.add(
          precision + "_peak",
          estimate(observed, "FLOP/s", "cores x the phase's mean clock x operations per cycle"));
    } else {
      results_.add_absent(precision + "_share_of_observed_peak", "the clock was not read");
    }
    if (peak->rated_clock) {
      results_.add(precision + "_share_of_peak",
                   as_share(rate, *peak->operations_per_cycle * peak->rated_clock->value));
    } else {
      results_.add_absent(precision + "_share_of_peak", "this card's peak is not known");
    }
  }

  void add_link() {
    const Metric* found = results_["to_device_bandwidth"];
    if (found == nullptr) return;
    const Metric rate = *found;
    // An idle link slows down, so what counts is the best that was seen while copies ran.
    const auto best = [&](const MetricKind& kind) {
      const Metric* seen = results_[kind];
      return seen != nullptr ? *std::ranges::max_element(seen->values) : 0;
    };
    const double generation = best(metric::kGpuPcieGenerationMax);
    const double width = best(metric::kGpuPcieWidthMax);
    const double link = pcie_rate(generation, width);
    const double rated = pcie_rate(gpu_.facts.max_pcie_generation.value_or(0),
                                   gpu_.facts.max_pcie_width.value_or(0));
    if (rated >= rate.value && rated > 0)
      results_.add("rated_link_bandwidth",
                   estimate(rated, "B/s", "the card's best PCIe link here"));
    if (link < rate.value) {
      results_.add_absent("link_bandwidth",
                          link > 0 ? "copies outran the PCIe link that was seen, as over NVLink-C2C"
                                   : "the link was not read");
      return;
    }
    results_.add("link_bandwidth",
                 estimate(link, "B/s", strf("PCIe {} x{}, each way", generation, width)));
    results_.add("link_share", as_share(rate, link));
  }

  void add_time_until(const char* name, GpuState state) {
    const std::vector<Scope>* scopes = find(phases_, "burn");
    if (scopes == nullptr) return;
    bool is_reported = false;
    const Series series = series_over(*scopes, [&](const Scope& scope) -> std::optional<Figure> {
      is_reported = is_reported || recorded_.states.time_in(state, position_, scope);
      const std::optional<Seconds> time = recorded_.states.time_until(state, position_, scope);
      return time ? std::optional(Figure{time->value}) : std::nullopt;
    });
    record(results_, {name, "s", Better::higher}, *scopes, series,
           is_reported ? "it never was" : "the card does not say");
  }

 private:
  /// As wattmark-gpu had it from CUDA.
  std::optional<int> multiprocessors() const {
    const Metric* count = results_["multiprocessors"];
    if (count == nullptr || count->value < 1 || count->value > 1e6) return std::nullopt;
    return static_cast<int>(count->value);
  }

  std::optional<double> gauge(const std::string& phase, Channel channel) const {
    const std::vector<Scope>* scopes = find(phases_, phase);
    std::vector<double> values;
    for (const Scope& scope : scopes != nullptr ? *scopes : std::vector<Scope>()) {
      const std::optional<Figure> figure = gpu_.gauges.figure(scope, channel);
      if (figure && scope.is_counted) values.push_back(figure->value);
    }
    return values.empty() ? std::nullopt : std::optional(mean(values));
  }

  const RunAccumulator& recorded_;
  size_t position_;
  const GpuAccumulator& gpu_;
  const Named<std::vector<Scope>>& phases_;
  Results& results_;
};

/// The run's own figure, from those of the cards that took part.
void add_for_run(const std::string& name, Across how, Summary& summary) {
  std::vector<const Metric*> parts;
  const std::string* reason = nullptr;
  for (const GpuSummary& gpu : summary.gpus) {
    if (const Metric* own = gpu.results[name]) parts.push_back(own);
    if (const std::string* why = find(gpu.results.absent, name)) reason = why;
  }
  if (parts.empty() || (reason != nullptr && how != Across::least)) {
    if (reason != nullptr) summary.results.add_absent(name, *reason);
    return;
  }
  std::vector<Series> series;
  size_t trials = SIZE_MAX;
  for (const Metric* part : parts) {
    Series& own = series.emplace_back();
    for (const double value : part->values) own.emplace_back(Figure{value});
    trials = std::min(trials, own.size());
  }
  Metric all = *parts[0];
  all.values.clear();
  for (const std::optional<Figure>& figure : combine(series, how, trials))
    all.values.push_back(figure.value_or(Figure()).value);
  all.value = mean(all.values);
  all.interval = confidence_interval(all.values);
  summary.results.add(name, std::move(all));
}

}  // namespace

bool is_gpu(const GpuFacts& gpu, std::string_view id) {
  if (id.empty()) return false;
  return id == gpu.uuid ||
         (!id.starts_with("GPU-") && plain_pci_address(id) == plain_pci_address(gpu.pci_address));
}

void add_device_metrics(const RunAccumulator& recorded, Summary& summary) {
  if (!summary.tool || summary.tool->name != "wattmark-gpu") return;
  const std::string* device = find(summary.parameters, "device");
  if (device != nullptr && *device == "cpu") return;
  const Named<std::vector<Scope>> phases = recorded.timeline.phase_scopes();
  for (size_t i = 0; i < summary.gpus.size(); ++i) {
    Card card(recorded, i, phases, summary.gpus[i].results);
    for (const char* precision : kPrecisionNames) card.add_peak(precision);
    card.add_link();
    card.add_time_until("time_until_throttled", GpuState::throttled);
    card.add_time_until("time_until_overheated", GpuState::heat);
  }
  for (const std::string precision : kPrecisionNames) {
    add_for_run(precision + "_share_of_observed_peak", Across::mean, summary);
    add_for_run(precision + "_peak", Across::sum, summary);
    add_for_run(precision + "_share_of_peak", Across::mean, summary);
  }
  for (const char* name : {"link_bandwidth", "link_share"})
    add_for_run(name, Across::mean, summary);
  for (const char* name : {"time_until_throttled", "time_until_overheated"})
    add_for_run(name, Across::least, summary);
}

}  // namespace wattmark
