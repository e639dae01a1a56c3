#include "analysis/run_accumulator.hpp"

#include "analysis/xid.hpp"
#include "model/strf.hpp"

namespace wattmark {
namespace {

constexpr size_t kMostPhaseNames = 100000;
constexpr int kMostRecoveredGpus = 64;

}  // namespace

RunAccumulator::RunAccumulator(RunHeader run_header)
    : header(std::move(run_header)),
      cadence{header.plan.interval, !header.origin},
      gpu_cadence{header.plan.interval, !header.origin, &slowed_period},
      ledger(header),
      host(timeline, &ledger.bins),
      job(timeline),
      devices(timeline,
              {std::min(cadence.period, kLongestCpuPeriod), cadence.has_boundary_readings},
              &ledger.bins),
      shares(timeline, header.host.cpu_count.value_or(0)),
      states(timeline, gpu_cadence) {}

void RunAccumulator::add_event(const Event& event) {
  timeline.reach(event.time);
  std::visit([&](const auto& what) { this->add(event.time, what); }, event.what);
}

std::optional<ShownReading> RunAccumulator::take_reading(std::string_view sampler,
                                                         const Reading& reading) {
  timeline.reach(reading.time);
  if (sampler == kGpuSampler) return take_gpu_reading(reading);
  if (reading.device != Reading::kHost) {
    if (devices.found_by(sampler) == nullptr) {
      add(reading.time, lines_missing(strf("{}-events.jsonl does not say what was read", sampler)));
      devices.add(DevicesFound{.reason = "the list of its sensors is lost",
                               .sampler = std::string(sampler)});
    }
    std::optional<ShownReading> shown = devices.add(sampler, reading);
    if (shown && is_part_of_cpu(shown->device)) shares.add_power(shown->device, shown->reading);
    return shown;
  }
  host.add(reading);
  shares.add_host(reading);
  job.add(reading);
  return ShownReading{host_device_, reading};
}

std::optional<ShownReading> RunAccumulator::take_gpu_reading(const Reading& reading) {
  GpuAccumulator* card = gpu(reading.device);
  if (card == nullptr) card = recover_gpu(reading.device);
  if (card == nullptr) return std::nullopt;
  gpu_row_ = reading;
  card->rows.prepare(gpu_row_, card->facts);
  card->energy.add(gpu_row_);
  if (gpu_row_.is_single_read()) {
    card->gauges.add_peak(gpu_row_);
    return std::nullopt;
  }
  const auto add_gauges = [&](const Reading& row) {
    card->gauges.add(row);
    card->activity.add(row, gpu_cadence);
    states.add(card - gpus.data(), card->facts, row);
  };
  if (const std::optional<Reading> opening = card->rows.opening_row(gpu_row_)) add_gauges(*opening);
  add_gauges(gpu_row_);
  return ShownReading{card->energy.device, gpu_row_};
}

GpuAccumulator* RunAccumulator::gpu(int index) {
  for (GpuAccumulator& card : gpus) {
    if (card.facts.index == index) return &card;
  }
  return nullptr;
}

void RunAccumulator::add_gpu(const GpuFacts& facts) {
  gpus.push_back({facts, EnergyMeter(timeline, gpu_cadence, device_of(facts), &ledger.bins),
                  GpuGauges(timeline, gpu_cadence), GpuRows(timeline, gpu_cadence)});
}

/// Readings are of use even if the event that describes their GPU is lost.
GpuAccumulator* RunAccumulator::recover_gpu(int index) {
  if (!gpus_found) {
    has_lost_gpu_list_ = true;
    gpus_found.emplace();
    add(Seconds(0), lines_missing("The record does not say which GPUs were read"));
  }
  if (!has_lost_gpu_list_ || index < 0 || index >= kMostRecoveredGpus) return nullptr;
  add_gpu({.index = index, .name = "unknown"});
  find_shared_sensors();
  return &gpus.back();
}

void RunAccumulator::add(Seconds time, const Marked& marked) {
  if (phase_names_.size() < kMostPhaseNames) phase_names_.insert(marked.name);
  if (marked.name.empty() || phase_names_.contains(marked.name)) return timeline.mark(time, marked);
  timeline.mark(time, {"(others)"});
  add(time,
      Diagnostic{
          code::kMarksDropped,
          strf("A run may have {} names of phases. Later ones are added together as (others).",
               kMostPhaseNames),
          "Use one name for all the steps of a kind."});
}

void RunAccumulator::add(Seconds, const Logged& logged) {
  const double value = logged.value;
  auto known = std::ranges::find(series, logged.name, &Named<SeriesSummary>::value_type::first);
  if (known == series.end()) {
    const std::vector<MetricPattern>& patterns = header.plan.metrics;
    const auto pattern = std::ranges::find(patterns, logged.name, &MetricPattern::name);
    known = series.emplace(known, logged.name,
                           SeriesSummary{0, value, value, value, value,
                                         pattern != patterns.end() ? pattern->unit : ""});
  }
  SeriesSummary& all = known->second;
  all.count += logged.count.value_or(1);
  all.last = value;
  all.min = std::min(all.min, value);
  all.max = std::max(all.max, value);
}

void RunAccumulator::add(Seconds, const Described& latest) {
  // A trial that failed says less about the tool than one before it that did not.
  if (!described || latest.parameters.size() >= described->parameters.size()) described = latest;
}

void RunAccumulator::add(Seconds, const Diagnostic& diagnostic) {
  // Each trial of a benchmark may give the same warning, with figures of its own.
  const bool is_repeated = described && timeline.trials().size() > 1 &&
                           !diagnostic.is(code::kToolWarning) &&
                           !diagnostic.is(code::kJournalDamaged);
  const auto same = [&](const Diagnostic& other) {
    return other.code == diagnostic.code && (is_repeated ? other.subjects == diagnostic.subjects
                                                         : other.message() == diagnostic.message());
  };
  if (std::ranges::none_of(diagnostics, same)) diagnostics.push_back(diagnostic);
}

void RunAccumulator::add(Seconds, const GpusFound& found) {
  for (const GpuFacts& facts : found.gpus) {
    if (!gpus_found) {
      add_gpu(facts);
    } else if (GpuAccumulator* card = gpu(facts.index);
               card != nullptr && card->facts.uuid == facts.uuid) {
      card->facts = facts;
    }
  }
  if (!gpus_found) gpus_found = found;
  find_shared_sensors();
}

void RunAccumulator::find_shared_sensors() {
  const std::vector<GpuFacts> all = gpu_facts();
  const std::vector<Device> parts = parts_of_energy(all, false);
  for (size_t i = 0; i < gpus.size(); ++i) {
    gpus[i].energy.device = parts[i];
    gpus[i].sensor_covers_others =
        !all[i].sensor.empty() &&
        std::ranges::count(all, all[i].sensor, &GpuFacts::sensor) < all[i].sensor_gpus;
  }
}

void RunAccumulator::add(Seconds, const Unavailable& unavailable) {
  for (const int index : unavailable.gpus) {
    GpuAccumulator* card = gpu(index);
    if (card == nullptr) continue;
    for (const std::string& channel : unavailable.channels) {
      // The latest reason is the one that is found.
      card->unavailable.emplace(card->unavailable.begin(), channel, unavailable.reason);
    }
  }
}

void RunAccumulator::add(Seconds time, const XidSeen& seen) {
  if (GpuAccumulator* card = gpu(seen.gpu)) {
    card->faults.push_back({time, seen.xid, std::string(meaning_of_xid(seen.xid).meaning)});
  }
}

void RunAccumulator::add(Seconds time, const GpuLost& lost) {
  GpuAccumulator* card = gpu(lost.gpu);
  if (card != nullptr && !card->lost_at) card->lost_at = time;
}

void RunAccumulator::add(Seconds, const OtherProcessSeen& seen) {
  if (GpuAccumulator* card = gpu(seen.gpu)) card->other_processes.push_back(seen);
}

void RunAccumulator::add(Seconds, const FabricPort& port) {
  const auto known = std::ranges::find(fabric, port.name,
                                       [](const PortSummary& each) { return each.latest.name; });
  if (known == fabric.end()) return fabric.push_back({port});
  known->went_down = known->went_down || port.links_up < known->latest.links_up;
  Named<double> counters = std::move(known->latest.counters);
  for (const auto& [name, total] : port.counters) {
    // A fall means that somebody reset the counter.
    if (const double* before = find(counters, name); before != nullptr && total > *before) {
      const double* so_far = find(known->rises, name);
      assign(known->rises, name, (so_far != nullptr ? *so_far : 0) + total - *before);
    }
    assign(counters, name, total);
  }
  known->latest = port;
  known->latest.counters = std::move(counters);
}

void RunAccumulator::add(Seconds time, const CounterStepped& step) {
  if (GpuAccumulator* card = gpu(step.gpu)) card->energy.add(time, step);
}

}  // namespace wattmark
