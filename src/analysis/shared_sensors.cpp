#include "analysis/shared_sensors.hpp"

#include <deque>
#include <map>

#include "meters/device_meters.hpp"
#include "meters/energy_meter.hpp"
#include "meters/gpu_rows.hpp"
#include "meters/host_meter.hpp"
#include "model/strf.hpp"

namespace wattmark {
namespace {

constexpr std::string_view kCpu = "cpu";
constexpr std::string_view kNode = "node";

/// What several runs read from one sensor, on the machine's clock.
struct SharedSensor {
  struct Sample {
    Seconds time;
    int device;
    std::optional<Joules> energy;
    std::optional<Watts> power;
    std::optional<Watts> power_mean;
    std::optional<Seconds> power_window;
    std::optional<Seconds> read_time;
  };
  std::vector<Sample> samples;
  std::vector<std::pair<Seconds, CounterStepped>> steps;
  std::vector<std::pair<Seconds, Seconds>> trials;
  Seconds period;
  GpuFacts gpu;
  DevicesFound devices;  ///< If it is not a GPU.
  int readers = 0;
  bool is_divided = true;  ///< Every reader claims only a part that is no other's.
  Seconds read_until;
  double claimed = 0;  ///< The sum of the runs' own figures.

  /// A monitor that is held up between its time stamp and its read is overtaken by another, and the
  /// counter seems to fall a little. Metering on from there would count that much twice.
  void sort_samples() {
    constexpr Seconds kLongestHoldUp{1};
    constexpr Watts kMostPower{2000};
    std::ranges::stable_sort(samples, {}, &Sample::time);
    std::map<int, CounterReading> latest;
    for (Sample& sample : samples) {
      if (!sample.energy) continue;
      const CounterReading now{sample.time, *sample.energy};
      CounterReading& before = latest.try_emplace(sample.device, now).first->second;
      const Joules fall = before.value - now.value;
      if (fall > Joules(0) && fall < kMostPower * kLongestHoldUp &&
          now.time - before.time < kLongestHoldUp) {
        sample.energy.reset();
      } else {
        before = now;
      }
    }
  }

  bool is_claimed_twice() const { return readers > 1 && !is_divided; }

  /// The share of `claimed` that the sensor really saw.
  double real_share() {
    if (!is_claimed_twice() || claimed <= 0 || trials.empty()) return 1;
    std::sort(trials.begin(), trials.end());
    Timeline timeline;
    for (size_t i = 0; i < trials.size();) {
      timeline.begin_trial(trials[i].first, false);
      Seconds end = trials[i].second;
      for (++i; i < trials.size() && trials[i].first <= end; ++i)
        end = std::max(end, trials[i].second);
      timeline.end_trial(end, {});
    }
    sort_samples();
    std::ranges::stable_sort(steps, {}, [](const auto& step) { return step.first; });
    DeviceMeters others(timeline, {std::min(period, kLongestCpuPeriod)});
    EnergyMeter card(timeline, {period}, device_of(gpu));
    others.add(devices);
    for (const auto& [time, step] : steps) card.add(time, step);
    for (const Sample& sample : samples) {
      Reading reading(sample.time, sample.device);
      reading.set(Channel::energy, sample.energy);
      reading.set(Channel::power, sample.power);
      reading.set(Channel::power_mean, sample.power_mean);
      reading.set(Channel::power_window, sample.power_window);
      reading.set(Channel::read_time, sample.read_time);
      if (!others.add(devices.sampler, reading)) card.add(reading);
    }
    const std::vector<Scope> scopes = timeline.trial_scopes();
    double seen = 0;
    for (const Series& series :
         {series_over(scopes, [&](const Scope& s) { return card.energy(s); }),
          others.sum(DeviceKind::package, scopes), others.sum(DeviceKind::dram, scopes),
          others.sum(DeviceKind::node, scopes)}) {
      for (const std::optional<Figure>& figure : series) seen += figure ? figure->value : 0;
    }
    return std::min(seen / claimed, 1.0);
  }
};

/// Those of one run, by name.
using Sensors = std::map<std::string, SharedSensor*, std::less<>>;

std::string sensor_of(const Summary& run, const GpuFacts& gpu) {
  if (!gpu.sensor.empty()) return gpu.sensor;
  if (!gpu.uuid.empty()) return gpu.uuid;
  return strf("{}/{}", run.host.name.empty() ? run.path : run.host.name, gpu.index);
}

std::vector<Claim> claims_of(const Summary& run) {
  // An estimate is of the run's own processes, so estimates do add up.
  const Metric* cpu = run.results[metric::kCpuEnergy];
  const bool cpu_is_measured =
      cpu != nullptr && (cpu->source == Source::counter || cpu->source == Source::integrated);
  const bool is_own = claims_own_share(run);
  const std::vector<GpuFacts> gpus = transformed(run.gpus, &GpuSummary::facts);
  const std::vector<Device> parts = parts_of_energy(gpus, cpu_is_measured && !is_own);
  std::vector<Claim> claims;
  for (size_t i = 0; i < gpus.size(); ++i) {
    // Of the GPUs that share a sensor, the first has the energy.
    std::string sensor = sensor_of(run, gpus[i]);
    if (std::ranges::count(claims, sensor, &Claim::sensor) > 0) continue;
    claims.push_back({DeviceKind::gpu, std::move(sensor),
                      run.gpus[i].results.total_or_zero(metric::kGpuEnergy),
                      parts[i].inside.empty()});
  }
  if (cpu_is_measured) {
    claims.push_back({DeviceKind::package, std::string(kCpu), claimed_cpu_energy(run),
                      parts.back().inside.empty()});
  }
  if (const Metric* node = run.results[metric::kNodeEnergy]; node != nullptr && !is_own)
    claims.push_back({DeviceKind::node, std::string(kNode), node->total.value_or(0), false});
  return claims;
}

class SampleCollector : public JournalSink {
 public:
  SampleCollector(const Summary& run, const Sensors& sensors) : run_(run), sensors_(sensors) {}

  void add_event(const Event& event) override {
    const Seconds time = run_.boot_start + event.time;
    if (std::holds_alternative<TrialStarted>(event.what)) {
      trials.emplace_back(time, run_.boot_start + run_.elapsed);
    } else if (std::holds_alternative<TrialEnded>(event.what) && !trials.empty()) {
      trials.back().second = time;
    } else if (const auto* found = std::get_if<DevicesFound>(&event.what)) {
      SharedSensor* sensor = shared_by_sampler(found->sampler);
      if (sensor != nullptr && !found->devices.empty()) sensor->devices = *found;
    } else if (const auto* cards = std::get_if<GpusFound>(&event.what)) {
      for (const GpuFacts& gpu : cards->gpus) {
        if (SharedSensor* card = shared(sensor_of(run_, gpu))) card->gpu = gpu;
      }
    } else if (const auto* slowed = std::get_if<GaugesSlowed>(&event.what)) {
      slowed_period = std::max(slowed_period, slowed->period);
    } else if (const auto* step = std::get_if<CounterStepped>(&event.what)) {
      if (SharedSensor* card = shared_gpu(step->gpu))
        card->steps.emplace_back(time, *step).second.stepped_at += run_.boot_start;
    }
  }
  void add_reading(std::string_view sampler, const Reading& reading) override {
    if (sampler != kGpuSampler) {
      if (reading.device != Reading::kHost)
        keep(shared_by_sampler(sampler), reading.device, reading);
      return;
    }
    SharedSensor* sensor = shared_gpu(reading.device);
    if (sensor == nullptr) return;
    Reading row = reading;
    rows_.try_emplace(reading.device, no_trials_, Cadence{})
        .first->second.prepare(row, sensor->gpu);
    // Runs may know one card by different indices.
    keep(sensor, 0, row);
  }

  std::vector<std::pair<Seconds, Seconds>> trials;
  Seconds slowed_period;

 private:
  SharedSensor* shared(std::string_view name) const {
    const auto sensor = sensors_.find(name);
    return sensor != sensors_.end() && sensor->second->is_claimed_twice() ? sensor->second
                                                                          : nullptr;
  }
  SharedSensor* shared_by_sampler(std::string_view sampler) const {
    if (sampler == kNodeSampler) return shared(kNode);
    return sampler == kCpuSampler || sampler == kGraceSampler ? shared(kCpu) : nullptr;
  }
  SharedSensor* shared_gpu(int index) {
    for (const GpuSummary& gpu : run_.gpus) {
      if (gpu.facts.index != index) continue;
      const bool has_energy =
          gpu.facts.sensor.empty() || gpu.results[metric::kGpuEnergy] != nullptr;
      return has_energy ? shared(sensor_of(run_, gpu.facts)) : nullptr;
    }
    return nullptr;
  }
  void keep(SharedSensor* sensor, int device, const Reading& reading) const {
    if (sensor == nullptr) return;
    sensor->samples.push_back({run_.boot_start + reading.time, device, reading.energy(),
                               reading.power(), reading.get<Watts>(Channel::power_mean),
                               reading.get<Seconds>(Channel::power_window),
                               reading.get<Seconds>(Channel::read_time)});
  }

  const Summary& run_;
  const Sensors& sensors_;
  Timeline no_trials_;
  std::map<int, GpuRows> rows_;  ///< They leave out impossible readings, as the runs did.
};

}  // namespace

std::vector<std::vector<Claim>> settle_claims(const std::vector<const Summary*>& runs,
                                              const Replay& replay) {
  auto claims = transformed(runs, [](const Summary* run) { return claims_of(*run); });
  // On a busy node every job overlaps some other, and yet few read one GPU at the same time. So a
  // sensor starts afresh whenever nobody is reading it, and most journals are never opened.
  std::deque<SharedSensor> all;
  Sensors latest;
  std::vector<Sensors> of_runs(runs.size());
  for (size_t i = 0; i < runs.size(); ++i) {
    const Summary& run = *runs[i];
    for (const Claim& claim : claims[i]) {
      SharedSensor*& sensor = latest[claim.sensor];
      if (sensor == nullptr || run.boot_start >= sensor->read_until) sensor = &all.emplace_back();
      of_runs[i][claim.sensor] = sensor;
      ++sensor->readers;
      sensor->claimed += claim.energy;
      sensor->read_until = std::max(sensor->read_until, run.boot_start + run.elapsed);
      // No process is in two of Slurm's jobs.
      sensor->is_divided = sensor->is_divided && claim.kind == DeviceKind::package &&
                           run.is_job_record && claims_own_share(run);
    }
  }
  for (size_t i = 0; i < runs.size(); ++i) {
    const auto needs_readings = [](const auto& each) { return each.second->is_claimed_twice(); };
    if (std::ranges::none_of(of_runs[i], needs_readings)) continue;
    SampleCollector collector(*runs[i], of_runs[i]);
    const Seconds period = replay(*runs[i], collector);
    for (const auto& [name, sensor] : of_runs[i]) {
      sensor->period = std::max({sensor->period, period, collector.slowed_period});
      append(sensor->trials, collector.trials);
    }
  }
  std::map<const SharedSensor*, double> shares;
  for (SharedSensor& sensor : all) shares[&sensor] = sensor.real_share();
  for (size_t i = 0; i < runs.size(); ++i) {
    for (Claim& claim : claims[i]) claim.real_share = shares[of_runs[i][claim.sensor]];
  }
  return claims;
}

}  // namespace wattmark
