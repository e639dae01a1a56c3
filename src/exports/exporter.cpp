#include "exports/exporter.hpp"

#include <cmath>

#include "model/utf8.hpp"
#include "text/dates.hpp"

namespace wattmark {
namespace {

struct Gauge {
  Channel channel;
  const char* metric;
  const char* unit;
};

constexpr auto kGauges =
    std::to_array<Gauge>({{Channel::power, "power", "W"},
                          {Channel::power_limit, "power_limit", "W"},
                          {Channel::utilization, "utilization", "%"},
                          {Channel::memory_utilization, "memory_utilization", "%"},
                          {Channel::memory_used, "memory_used", "B"},
                          {Channel::clock, "clock", "Hz"},
                          {Channel::memory_clock, "memory_clock", "Hz"},
                          {Channel::temperature, "temperature", "C"},
                          {Channel::memory_temperature, "memory_temperature", "C"},
                          {Channel::hotspot, "hotspot", "C"},
                          {Channel::tensor_activity, "tensor_activity", "%"},
                          {Channel::pcie_sent, "pcie_sent", "B/s"},
                          {Channel::pcie_received, "pcie_received", "B/s"},
                          {Channel::fan, "fan", "%"}});

constexpr auto kJobRates =
    std::to_array<Gauge>({{Channel::workload_cpu, "cpus_busy", ""},
                          {Channel::workload_cpu_wait, "threads_waiting", ""},
                          {Channel::workload_disk_wait, "disk_wait_share", ""},
                          {Channel::workload_read, "disk_read", "B/s"},
                          {Channel::workload_written, "disk_written", "B/s"}});

constexpr auto kSuffixes =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"", ""},
                                                                  {"s", "_seconds"},
                                                                  {"J", "_joules"},
                                                                  {"W", "_watts"},
                                                                  {"B", "_bytes"},
                                                                  {"Hz", "_hertz"},
                                                                  {"C", "_celsius"},
                                                                  {"%", "_ratio"},
                                                                  {"g", "_grams"},
                                                                  {"B/s", "_bytes_per_second"},
                                                                  {"g/kWh", "_grams_per_kwh"},
                                                                  {"FLOP/s", "_flops"}});

constexpr Seconds kGridPeriod{60};

class SeriesExporter : public Exporter {
 public:
  SeriesExporter(RunHeader header, Outlet& outlet) : Exporter(std::move(header)), outlet_(outlet) {
    const RunHeader& run = recorded.header;
    labels_ = {
        {"host", run.host.name}, {"name", run.plan.name}, {"run", iso_8601(run.unix_anchor)}};
  }

  void add_event(const Event& event) override {
    Exporter::add_event(event);
    const auto* logged = std::get_if<Logged>(&event.what);
    if (logged == nullptr) return;
    outlet_.add(
        {.unix_time = recorded.header.unix_anchor + event.time,
         .scope = "series",
         .labels = labels_,
         .values = {{logged->name, find(recorded.series, logged->name)->unit, logged->value}},
         .is_workloads = true});
  }

  void show(const ShownReading& shown) override {
    const Reading& reading = shown.reading;
    const DeviceKind kind = shown.device.kind;
    add_grid(reading);
    Observation observation{unix_time_of(reading), kind == DeviceKind::node ? "node" : "cpu",
                            labels_};
    if (kind == DeviceKind::gpu) {
      observation.scope = "gpu";
      for (const GpuAccumulator& gpu : recorded.gpus) {
        if (gpu.facts.index == reading.device) observation.labels = labels_of(gpu.facts);
      }
    } else if (kind != DeviceKind::host) {
      observation.labels.emplace_back("zone", shown.device.id);
    }
    for (const Gauge& gauge : kGauges) {
      if (reading.has(gauge.channel))
        observation.values.push_back({gauge.metric, gauge.unit, reading[gauge.channel]});
    }
    if (!observation.values.empty()) outlet_.add(observation);
    if (kind == DeviceKind::host) add_job(reading);
  }

  void conclude(const Summary& run) override {
    end_ = run.unix_start + run.elapsed;
    if (run.status == Status::running) return;
    outlet_.add(
        {end_,
         "run",
         labels_,
         {{"succeeded", "", run.status == Status::ok ? 1.0 : 0.0}, {"end_time", "s", end_.value}},
         true});
    add_results("run", labels_, run.results);
    for (const GpuSummary& gpu : run.gpus)
      add_results("per_gpu", labels_of(gpu.facts), gpu.results);
    for (const PhaseSummary& phase : run.phases)
      add_results("per_phase", labels_with({{"phase", phase.name}}), phase.results);
  }

 private:
  Named<std::string> labels_with(const Named<std::string>& more) const {
    Named<std::string> all = labels_;
    append(all, more);
    return all;
  }

  Named<std::string> labels_of(const GpuFacts& gpu) const {
    return labels_with(
        {{"gpu", std::to_string(gpu.index)}, {"uuid", gpu.uuid}, {"model", gpu.name}});
  }

  void add_job(const Reading& host) {
    Observation observation{unix_time_of(host), "job", labels_};
    if (host.has(Channel::workload_memory))
      observation.values.push_back({"memory", "B", host[Channel::workload_memory]});
    for (const JobActivity::Step& step : recorded.job.latest_steps()) {
      const Gauge& gauge = *std::ranges::find(kJobRates, step.channel, &Gauge::channel);
      observation.values.push_back({gauge.metric, gauge.unit, step.rate});
    }
    if (!observation.values.empty()) outlet_.add(observation);
  }

  void add_grid(const Reading& reading) {
    const Seconds time = unix_time_of(reading);
    const std::optional<GramsPerKwh> intensity =
        time >= grid_due_ ? intensity_at(time) : std::nullopt;
    if (!intensity) return;
    grid_due_ = time + kGridPeriod;
    outlet_.add({time,
                 "grid",
                 labels_with({{"source", recorded.ledger.current().source.source}}),
                 {{"intensity", "g/kWh", intensity->value}}});
  }

  void add_results(const char* scope, const Named<std::string>& labels, const Results& results) {
    for (const auto& [name, metric] : results.metrics) {
      if (!std::isfinite(metric.value)) continue;
      Observation observation{
          end_, scope, labels, {{name, metric.unit, metric.value}}, true, !metric.is_built_in};
      observation.labels.emplace_back("source",
                                      kSourceNames.at(static_cast<size_t>(metric.source)));
      if (metric.partial) observation.labels.emplace_back("partial", "true");
      outlet_.add(observation);
      // A value is a mean of trials. Only totals add up over runs.
      const bool adds_up = name == metric::kEnergy.name || name == metric::kGpuEnergy.name ||
                           name == metric::kCpuEnergy.name || name == metric::kCarbon.name ||
                           name == metric::kEnergyCost.name;
      if (!metric.total || !adds_up || std::string_view(scope) != "run") continue;
      observation.values = {{name + "_total", metric.unit, *metric.total}};
      if (metric.total_partial) observation.labels.emplace_back("partial", "true");
      outlet_.add(observation);
    }
  }

  Outlet& outlet_;
  Named<std::string> labels_;

  Seconds grid_due_;
  Seconds end_;
};

}  // namespace

std::optional<GramsPerKwh> Exporter::intensity_at(Seconds unix_time) const {
  const Account& account = recorded.ledger.current();
  if (!account.source.varies) return account.source.intensity;
  const Slot* slot = account.slots.at(unix_time);
  return slot != nullptr ? std::optional(slot->intensity) : std::nullopt;
}

std::unique_ptr<Exporter> make_exporter(RunHeader header, Outlet& outlet) {
  return std::make_unique<SeriesExporter>(std::move(header), outlet);
}

SeriesValue as_series(const Observation& observation, const Observation::Value& value) {
  const auto* suffix =
      std::ranges::find_if(kSuffixes, [&](const auto& each) { return each.first == value.unit; });
  // Prometheus keeps the word "counter" out of names.
  if (observation.is_workloads || value.metric == metric::kGpuEnergyByCounter.name ||
      suffix == kSuffixes.end())
    return {"figure", value.number, {{"metric", value.metric}, {"unit", value.unit}}};
  const size_t repeated = observation.scope == "per_gpu" ? std::string_view("gpu_").size() : 0;
  return {value.metric.substr(repeated).append(suffix->second),
          value.number / (value.unit == "%" ? 100 : 1)};
}

std::string as_label(std::string_view text) {
  std::string clean;
  while (!text.empty()) {
    const Character next = first_character(text);
    if (next.point == kReplacementCharacter) {
      clean += "\uFFFD";
    } else {
      clean += next.point != '\n' && is_control(next.point) ? " " : text.substr(0, next.size);
    }
    text.remove_prefix(next.size);
  }
  return clean;
}

}  // namespace wattmark
