#include "analysis/set_totals.hpp"

#include <map>
#include <set>
#include <tuple>

#include "analysis/repeated_runs.hpp"
#include "analysis/set_assumptions.hpp"
#include "meters/device_meters.hpp"
#include "meters/energy_meter.hpp"
#include "meters/gpu_rows.hpp"
#include "meters/host_meter.hpp"
#include "model/strf.hpp"

namespace wattmark {
namespace {

constexpr std::string_view kCpu = "cpu";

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
  DevicesFound cpu_devices;
  int readers = 0;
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

  /// The share of `claimed` that the sensor really saw.
  double real_share() {
    if (readers < 2 || claimed <= 0 || trials.empty()) return 1;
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
    DeviceMeters cpu(timeline, {std::min(period, kLongestCpuPeriod)});
    EnergyMeter card(timeline, {period}, device_of(gpu));
    cpu.add(cpu_devices);
    for (const auto& [time, step] : steps) card.add(time, step);
    for (const Sample& sample : samples) {
      Reading reading(sample.time, sample.device);
      reading.set(Channel::energy, sample.energy);
      reading.set(Channel::power, sample.power);
      reading.set(Channel::power_mean, sample.power_mean);
      reading.set(Channel::power_window, sample.power_window);
      reading.set(Channel::read_time, sample.read_time);
      if (!cpu.add(kCpuSampler, reading)) card.add(reading);
    }
    const std::vector<Scope> scopes = timeline.trial_scopes();
    double seen = 0;
    for (const Series& series :
         {series_over(scopes, [&](const Scope& s) { return card.energy(s); }),
          cpu.sum(DeviceKind::package, scopes), cpu.sum(DeviceKind::dram, scopes)}) {
      for (const std::optional<Figure>& figure : series) seen += figure ? figure->value : 0;
    }
    return std::min(seen / claimed, 1.0);
  }
};

using Sensors = std::map<std::string, SharedSensor, std::less<>>;

std::string sensor_of(const Summary& run, const GpuFacts& gpu) {
  if (!gpu.sensor.empty()) return gpu.sensor;
  if (!gpu.uuid.empty()) return gpu.uuid;
  return strf("{}/{}", run.host.name.empty() ? run.path : run.host.name, gpu.index);
}

/// The energy that a run claims from one sensor.
struct Claim {
  std::string sensor;
  double energy = 0;
  bool is_in_total = true;  ///< It is inside no other sensor.
};

std::vector<Claim> claims_of(const Summary& run) {
  // An estimate is of the run's own processes, so estimates do add up.
  const Metric* cpu = run.results[metric::kCpuEnergy];
  const bool cpu_is_measured = cpu != nullptr && cpu->source == Source::counter;
  const std::vector<GpuFacts> gpus = transformed(run.gpus, &GpuSummary::facts);
  const std::vector<Device> parts = parts_of_energy(gpus, cpu_is_measured);
  std::vector<Claim> claims;
  for (size_t i = 0; i < gpus.size(); ++i) {
    // Of the GPUs that share a sensor, the first has the energy.
    std::string sensor = sensor_of(run, gpus[i]);
    if (std::ranges::count(claims, sensor, &Claim::sensor) > 0) continue;
    claims.push_back({std::move(sensor), run.gpus[i].results.total_or_zero(metric::kGpuEnergy),
                      parts[i].inside.empty()});
  }
  if (cpu_is_measured)
    claims.push_back({std::string(kCpu), cpu->total.value_or(0), parts.back().inside.empty()});
  return claims;
}

class SampleCollector : public JournalSink {
 public:
  SampleCollector(const Summary& run, Sensors& sensors) : run_(run), sensors_(sensors) {}

  void add_event(const Event& event) override {
    const Seconds time = run_.boot_start + event.time;
    if (std::holds_alternative<TrialStarted>(event.what)) {
      trials.emplace_back(time, run_.boot_start + run_.elapsed);
    } else if (std::holds_alternative<TrialEnded>(event.what) && !trials.empty()) {
      trials.back().second = time;
    } else if (const auto* found = std::get_if<DevicesFound>(&event.what)) {
      if (found->sampler == kCpuSampler && !found->devices.empty())
        sensors_[std::string(kCpu)].cpu_devices = *found;
    } else if (const auto* cards = std::get_if<GpusFound>(&event.what)) {
      for (const GpuFacts& gpu : cards->gpus) sensors_[sensor_of(run_, gpu)].gpu = gpu;
    } else if (const auto* slowed = std::get_if<GaugesSlowed>(&event.what)) {
      slowed_period = std::max(slowed_period, slowed->period);
    } else if (const auto* step = std::get_if<CounterStepped>(&event.what)) {
      if (SharedSensor* card = shared_gpu(step->gpu))
        card->steps.emplace_back(time, *step).second.stepped_at += run_.boot_start;
    }
  }
  void add_reading(std::string_view sampler, const Reading& reading) override {
    if (sampler == kCpuSampler && reading.device != Reading::kHost)
      keep(shared(kCpu), reading.device, reading);
    if (sampler != kGpuSampler) return;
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
  SharedSensor* shared(std::string_view name) {
    const auto sensor = sensors_.find(name);
    return sensor != sensors_.end() && sensor->second.readers > 1 ? &sensor->second : nullptr;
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
  Sensors& sensors_;
  Timeline no_trials_;
  std::map<int, GpuRows> rows_;  ///< They leave out impossible readings, as the runs did.
};

/// For each sensor of a group of overlapping runs, the share of their figures that is real.
std::map<std::string, double> real_shares(const std::vector<const Summary*>& group,
                                          const Replay& replay) {
  Sensors sensors;
  for (const Summary* run : group) {
    for (const Claim& claim : claims_of(*run)) {
      ++sensors[claim.sensor].readers;
      sensors[claim.sensor].claimed += claim.energy;
    }
  }
  for (const Summary* run : group) {
    const std::vector<Claim> claims = claims_of(*run);
    const auto is_shared = [&](const auto& claim) { return sensors[claim.sensor].readers > 1; };
    if (std::ranges::none_of(claims, is_shared)) continue;
    SampleCollector collector(*run, sensors);
    const Seconds period = replay(*run, collector);
    for (const Claim& claim : claims) {
      SharedSensor& sensor = sensors[claim.sensor];
      sensor.period = std::max({sensor.period, period, collector.slowed_period});
      append(sensor.trials, collector.trials);
    }
  }
  std::map<std::string, double> shares;
  for (auto& [name, sensor] : sensors) shares[name] = sensor.real_share();
  return shares;
}

std::vector<std::vector<const Summary*>> overlapping_groups(
    const std::vector<Summary>& runs, const std::set<const Summary*>& left_out) {
  auto ordered = transformed(runs, [](const Summary& run) { return &run; });
  std::erase_if(ordered, [&](const Summary* run) { return left_out.contains(run); });
  std::ranges::sort(ordered, {}, [](const Summary* run) {
    return std::pair(clock_of(*run), run->boot_start.value);
  });
  std::vector<std::vector<const Summary*>> groups;
  Seconds end;
  for (const Summary* run : ordered) {
    if (groups.empty() || clock_of(*run).empty() || clock_of(*run) != clock_of(*groups.back()[0]) ||
        run->boot_start >= end) {
      groups.emplace_back();
      end = Seconds(0);
    }
    groups.back().push_back(run);
    end = std::max(end, run->boot_start + run->elapsed);
  }
  return groups;
}

class Total {
 public:
  explicit Total(const MetricKind& kind) : kind_(kind) {}

  /// Adds a run's total of this metric, less `excess`.
  void add(const Summary& run, double excess) {
    const Metric* metric = run.results[kind_];
    if (metric == nullptr) return;
    ++runs_;
    sum_.unit = metric->unit;
    sum_.value += std::max(metric->total.value_or(0) - excess, 0.0);
    if (kind_.name == metric::kEnergy.name)
      estimated_ =
          estimated_.value_or(0) + metric->total.value_or(0) * run.results.estimated_share();
    sum_.source = std::max(sum_.source, metric->source);
    sum_.partial = sum_.partial || metric->partial || metric->total_partial;
  }

  void record(Results& results, size_t expected_runs) {
    if (runs_ == 0) {
      results.add_absent(kind_.name, "no run has it");
      return;
    }
    sum_.total = sum_.value;
    if (estimated_)
      sum_.estimated_share = sum_.value > 0 ? std::min(*estimated_ / sum_.value, 1.0) : 0;
    sum_.partial = sum_.partial || runs_ < expected_runs;
    sum_.covers = strf("{}, each sensor counted once", counted(runs_, "run"));
    results.add(kind_.name, sum_);
  }

 private:
  MetricKind kind_;
  size_t runs_ = 0;
  std::optional<double> estimated_;
  Metric sum_{.better = Better::lower};
};

}  // namespace

std::string clock_of(const Summary& run) {
  // With no folder, there are no readings to merge.
  if (run.path.empty()) return "";
  // Imported logs all keep UTC.
  return run.origin && run.origin->has_samples ? "UTC" : run.host.boot_id;
}

bool are_of_one_host(const std::vector<Summary>& runs) {
  return std::ranges::all_of(
      runs, [&](const Summary& run) { return run.host.name == runs[0].host.name; });
}

SetSummary summarise_set(std::vector<Summary> runs, const Replay& replay) {
  Total energy(metric::kEnergy);
  Total gpu_energy(metric::kGpuEnergy);
  Total cpu_energy(metric::kCpuEnergy);
  Total carbon(metric::kCarbon);
  Total embodied(metric::kEmbodiedCarbon);
  Total cost(metric::kEnergyCost);
  bool any_overlap = false;
  std::set<std::string> currencies;
  std::set<Emissions> bases;
  size_t started = 0;
  size_t with_gpus = 0;
  const std::set<const Summary*> repeated = repeated_runs(runs);
  std::vector<double> counted_shares(runs.size());
  for (const std::vector<const Summary*>& group : overlapping_groups(runs, repeated)) {
    std::map<std::string, double> shares;
    if (group.size() > 1) shares = real_shares(group, replay);
    any_overlap = any_overlap || group.size() > 1;
    for (const Summary* run : group) {
      double gpu_excess = 0;
      double cpu_excess = 0;
      double excess = 0;
      double claimed = 0;
      for (const Claim& claim : shares.empty() ? std::vector<Claim>() : claims_of(*run)) {
        const double counted_twice = claim.energy * (1 - shares[claim.sensor]);
        (claim.sensor == kCpu ? cpu_excess : gpu_excess) += counted_twice;
        if (!claim.is_in_total) continue;
        excess += counted_twice;
        claimed += claim.energy;
      }
      // A brief.json of 0.2.0 does not say which sensor is inside which, and so can claim too much.
      const double total = run->results.total_or_zero(metric::kEnergy);
      const double excess_share = excess > 0 ? excess / std::max(total, claimed) : 0;
      counted_shares[run - runs.data()] = 1 - excess_share;
      gpu_energy.add(*run, gpu_excess);
      cpu_energy.add(*run, cpu_excess);
      energy.add(*run, total * excess_share);
      carbon.add(*run, run->results.total_or_zero(metric::kCarbon) * excess_share);
      embodied.add(*run, 0);
      if (const std::optional<Price>& price = run->costing.price) {
        cost.add(*run, run->results.total_or_zero(metric::kEnergyCost) * excess_share);
        currencies.insert(price->currency);
      }
      if (run->results[metric::kCarbon] != nullptr) bases.insert(run->carbon.emissions);
      if (run->status != Status::skipped) ++started;
      if (!run->gpus.empty()) ++with_gpus;
    }
  }
  SetSummary set{.counted_shares = std::move(counted_shares)};
  if (!repeated.empty()) {
    set.warnings.push_back(
        Diagnostic(
            code::kRunCopied,
            strf(
                "A run that was copied, or imported again, counts once: {} left out of the totals.",
                repeated.size()))
            .as(Severity::warning));
  }
  if (const std::optional<Diagnostic> overlap = check_for_overlapping_reports(runs, repeated))
    set.warnings.push_back(*overlap);
  set.runs = std::move(runs);
  energy.record(set.totals, started);
  gpu_energy.record(set.totals, with_gpus);
  cpu_energy.record(set.totals, started);
  carbon.record(set.totals, started);
  if (any_overlap) {
    set.totals.add_absent(metric::kEmbodiedCarbon.name, "runs overlap, and may share hardware");
  } else {
    embodied.record(set.totals, started);
  }
  if (currencies.size() == 1) cost.record(set.totals, started);
  if (currencies.size() > 1)
    set.totals.add_absent(metric::kEnergyCost.name, "the currencies differ");
  if (const std::optional<Diagnostic> mixed = check_assumptions(set.runs))
    set.warnings.push_back(*mixed);
  if (bases.contains(Emissions::generation) && bases.contains(Emissions::lifecycle)) {
    set.warnings.push_back(
        {code::kCarbonBasesDiffer,
         "The total adds life-cycle carbon to figures for generation only.",
         "Put the runs on one source with wattmark carbon fill --carbon SOURCE."});
  }
  return set;
}

}  // namespace wattmark
