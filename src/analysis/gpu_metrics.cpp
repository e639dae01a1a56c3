#include "analysis/metrics.hpp"
#include "analysis/peak_rates.hpp"
#include "model/strf.hpp"

namespace wattmark {
namespace {

struct GaugeMetric {
  MetricKind kind;
  Channel channel;
};

using C = Channel;

// clang-format off
constexpr auto kGauges = std::to_array<GaugeMetric>({
    {metric::kGpuPowerMax, C::power},
    {metric::kGpuPowerLimit, C::power_limit},
    {metric::kGpuUtilizationMean, C::utilization},
    {metric::kGpuMemoryUtilizationMean, C::memory_utilization},
    {metric::kGpuMemoryUsedMax, C::memory_used},
    {metric::kGpuClockMean, C::clock},
    {metric::kGpuMemoryClockMean, C::memory_clock},
    {metric::kGpuTemperatureMax, C::temperature},
    {metric::kGpuMemoryTemperatureMax, C::memory_temperature},
    {metric::kGpuHotspotMax, C::hotspot},
    {metric::kGpuThermalMarginMin, C::thermal_margin},
    {metric::kGpuFanMean, C::fan},
    {metric::kGpuFanRpmMean, C::fan_rpm},
    {metric::kGpuPcieGenerationMax, C::pcie_generation},
    {metric::kGpuPcieWidthMax, C::pcie_width},
    {metric::kGpuPcieSentMean, C::pcie_sent},
    {metric::kGpuPcieReceivedMean, C::pcie_received},
    {metric::kGpuTensorActivityMean, C::tensor_activity},
    {metric::kGpuFp16ActivityMean, C::fp16_activity},
    {metric::kGpuFp32ActivityMean, C::fp32_activity},
    {metric::kGpuFp64ActivityMean, C::fp64_activity},
    {metric::kGpuEccCorrected, C::ecc_corrected},
    {metric::kGpuEccUncorrected, C::ecc_uncorrected},
});

constexpr auto kStates = std::to_array<std::pair<MetricKind, GpuState>>({
    {metric::kGpuActiveTime, GpuState::active},
    {metric::kGpuThrottledTime, GpuState::throttled},
    {metric::kGpuThrottledPowerCapTime, GpuState::power_cap},
    {metric::kGpuThrottledHeatTime, GpuState::heat},
    {metric::kGpuThrottledBrakeTime, GpuState::brake},
    {metric::kGpuThrottledHardwareTime, GpuState::hardware},
});
// clang-format on

constexpr std::string_view kTooShort = "too short to measure: a GPU's sensors update every 100 ms";

class GpuMetrics {
 public:
  GpuMetrics(const RunAccumulator& recorded, const std::vector<Scope>& scopes, Results& all,
             std::vector<GpuSummary>* each)
      : recorded_(recorded), scopes_(scopes), all_(all), each_(each), gpus_(recorded.gpus.size()) {}

  void record_energy() {
    const auto add = [&](const MetricKind& kind, auto method, Channel channel) {
      add_metric(
          kind,
          [&](size_t gpu, size_t i) { return (recorded_.gpus[gpu].energy.*method)(scopes_[i]); },
          [&](size_t gpu) { return is_too_short() ? kTooShort : reason(gpu, channel); }, true);
    };
    add(metric::kGpuEnergy, &EnergyMeter::energy, C::power);
    add(metric::kGpuPowerMean, &EnergyMeter::mean_power, C::power);
    add(metric::kGpuEnergyByCounter, &EnergyMeter::by_counter, C::energy);
    add(metric::kGpuEnergyByIntegration, &EnergyMeter::by_integration, C::power);
  }

  void record_gauge(const GaugeMetric& metric) {
    const auto figure_of = [&](size_t gpu, size_t i) {
      const GpuAccumulator& card = recorded_.gpus[gpu];
      auto figure = card.gauges.figure(scopes_[i], metric.channel);
      const bool is_traffic = metric.channel == C::pcie_sent || metric.channel == C::pcie_received;
      if (figure && is_traffic && card.facts.pcie_spot_checked) figure->source = Source::estimated;
      if (figure && metric.channel == C::power && card.energy.has_lagging_power()) {
        // The readings may not have caught up with a short job.
        const std::optional<Figure> mean = card.energy.mean_power(scopes_[i]);
        if (mean && mean->value > figure->value * 1.1 && !card.energy.counter_faults().disagreement)
          figure = Figure{mean->value, Source::estimated, figure->partial};
      }
      return figure;
    };
    add_metric(metric.kind, figure_of, [&](size_t gpu) { return reason(gpu, metric.channel); });
  }

  void record_state(const MetricKind& kind, GpuState state) {
    const auto figure = [](std::optional<Seconds> time, bool partial) {
      return time ? std::optional(Figure{time->value, Source::measured, partial}) : std::nullopt;
    };
    const auto reason_for = [&](size_t gpu) {
      return reason(gpu, state == GpuState::active ? C::utilization : C::clock_events);
    };
    add_metric(
        kind,
        [&](size_t gpu, size_t i) {
          return figure(recorded_.states.time_in(state, gpu, scopes_[i]), has_gap(gpu, i));
        },
        reason_for);
    Series any;
    for (size_t i = 0; i < scopes_.size(); ++i) {
      bool partial = recorded_.misses_gpus();
      for (size_t gpu = 0; gpu < gpus_; ++gpu)
        partial = partial || has_gap(gpu, i) || recorded_.gpus[gpu].rows.was_cut_short();
      any.push_back(figure(recorded_.states.time_any_in(state, scopes_[i]), partial));
    }
    record(all_, kind, scopes_, any, gpus_ == 0 ? why_no_gpus() : reason_for(0));
  }

  void record_idle_time() {
    const auto figure_of = [&](size_t gpu, size_t i) {
      const auto time = recorded_.states.time_not_in(GpuState::active, gpu, scopes_[i]);
      return time ? std::optional(Figure{time->value, Source::measured, has_gap(gpu, i)})
                  : std::nullopt;
    };
    add_metric(metric::kGpuIdleTime, figure_of,
               [&](size_t gpu) { return reason(gpu, C::utilization); });
  }

  void record_peaks(size_t gpu, Results& results) const {
    constexpr std::string_view kUnknown = "the card has no such cores, or their number is unknown";
    const Series active_clock = series_over(scopes_, [&](const Scope& scope) {
      return recorded_.gpus[gpu].gauges.active_clock(scope);
    });
    for (const PeakRate& rate : peak_rates(recorded_.gpus[gpu].facts)) {
      const auto add = [&](std::string_view when, const Series& clocks, std::string_view covers) {
        const MetricKind& kind = *built_in_metric(strf("gpu_peak_{}_{}", rate.precision, when));
        const std::optional<double> factor = rate.operations_per_cycle;
        record(results, kind, scopes_,
               factor ? scaled(clocks, *factor, Source::estimated) : Series(scopes_.size()),
               factor ? "the clock is unknown, or the card was not in use" : kUnknown, covers);
      };
      Series rated(scopes_.size());
      if (rate.rated_clock) rated.assign(scopes_.size(), Figure{rate.rated_clock->value});
      add("rated", rated,
          rate.clock_is_published ? "at the published boost clock" : "at the driver's top clock");
      add("observed", active_clock, "at the mean clock while in use");
    }
  }

 private:
  template <class FigureOf, class ReasonFor>
  void add_metric(const MetricKind& kind, FigureOf figure_of, ReasonFor reason_for,
                  bool once_for_each_sensor = false) {
    const bool is_for_all = kind.across != Across::none && kind.across != Across::any;
    if (!is_for_all && each_ == nullptr) return;
    size_t count = 0;
    for (size_t gpu = 0; gpu < gpus_; ++gpu) {
      if (const std::string& other = recorded_.gpus[gpu].energy.device.inside;
          !other.empty() && once_for_each_sensor) {
        if (each_ == nullptr) continue;
        (*each_)[gpu].results.add_absent(
            kind.name, strf("it shares a sensor with {}, whose figure covers both", other));
        continue;
      }
      if (count == parts_.size()) parts_.emplace_back(scopes_.size());
      Series& part = parts_[count++];
      for (size_t i = 0; i < part.size(); ++i) part[i] = figure_of(gpu, i);
      if (each_ != nullptr) record((*each_)[gpu].results, kind, scopes_, part, reason_for(gpu));
    }
    if (!is_for_all) return;
    parts_.resize(count);
    if (recorded_.misses_gpus()) parts_.emplace_back(scopes_.size());
    Series all = combine(parts_, kind.across, scopes_.size());
    const auto is_unread = [](const GpuAccumulator& gpu) { return gpu.rows.was_cut_short(); };
    for (size_t i = 0; i < all.size(); ++i) {
      const bool lacks_some =
          std::ranges::any_of(parts_, [&](const Series& part) { return !part[i]; });
      if (all[i] && lacks_some && std::ranges::any_of(recorded_.gpus, is_unread))
        all[i]->partial = true;
    }
    record(all_, kind, scopes_, all, gpus_ == 0 ? why_no_gpus() : reason_for(0));
  }

  bool has_gap(size_t gpu, size_t i) const {
    return recorded_.gpus[gpu].gauges.has_gap(scopes_[i]);
  }

  bool is_too_short() const {
    return std::ranges::all_of(scopes_, [](const Scope& scope) {
      return !scope.is_counted || scope.mean_stretch() < kShortestGpuMeasurement;
    });
  }

  std::string_view why_no_gpus() const {
    if (recorded_.gpus_found) return recorded_.gpus_found->reason;
    return "the search for GPUs did not finish";
  }

  std::string_view reason(size_t gpu, Channel channel) const {
    const GpuAccumulator& card = recorded_.gpus[gpu];
    if (const std::string* known = find(card.unavailable, name_of(channel))) return *known;
    if (recorded_.header.origin) return "the log has no values for it";
    const bool was_read = std::ranges::any_of(
        scopes_, [&](const Scope& scope) { return card.gauges.covered(scope) > Seconds(0); });
    return was_read && !card.rows.was_cut_short() ? "the card or its driver gave no usable reading"
                                                  : "the card was not read in time";
  }

  const RunAccumulator& recorded_;
  const std::vector<Scope>& scopes_;
  Results& all_;
  std::vector<GpuSummary>* each_;
  size_t gpus_;
  std::vector<Series> parts_;  ///< Each GPU's figures for the metric in hand.
};

}  // namespace

void record_gpu_metrics(const RunAccumulator& recorded, const std::vector<Scope>& scopes,
                        Results& all, std::vector<GpuSummary>* each) {
  GpuMetrics metrics(recorded, scopes, all, each);
  metrics.record_energy();
  for (const auto& [kind, state] : kStates) metrics.record_state(kind, state);
  if (each != nullptr) metrics.record_idle_time();
  for (const GaugeMetric& gauge : kGauges) metrics.record_gauge(gauge);
  for (size_t gpu = 0; each != nullptr && gpu < each->size(); ++gpu) {
    metrics.record_peaks(gpu, (*each)[gpu].results);
  }
}

}  // namespace wattmark
