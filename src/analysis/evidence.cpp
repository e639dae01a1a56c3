#include "analysis/evidence.hpp"

#include "analysis/xid.hpp"

namespace wattmark {

Evidence::Evidence(RunHeader run_header)
    : header(std::move(run_header)),
      cadence{header.plan.interval, !header.origin},
      gpu_cadence{header.plan.interval, !header.origin, &slowed_period},
      ledger(header),
      cpu(timeline, cadence, &ledger.bins),
      states(timeline, gpu_cadence) {}

void Evidence::add_event(const Event& event) {
  timeline.reach(event.time);
  std::visit([&](const auto& what) { this->add(event.time, what); }, event.what);
}

const Reading* Evidence::take_gpu_reading(const Reading& reading) {
  timeline.reach(reading.time);
  GpuEvidence* card = gpu(reading.device);
  if (card == nullptr) return nullptr;
  gpu_row_ = reading;
  card->rows.prepare(gpu_row_, card->facts);
  card->energy.add(gpu_row_);
  if (gpu_row_.is_single_read()) return nullptr;
  const auto add_gauges = [&](const Reading& row) {
    card->gauges.add(row);
    states.add(card - gpus.data(), card->facts, row);
  };
  if (const std::optional<Reading> opening = card->rows.opening_row(gpu_row_)) add_gauges(*opening);
  add_gauges(gpu_row_);
  return &gpu_row_;
}

void Evidence::add_cpu_reading(const Reading& reading) {
  timeline.reach(reading.time);
  cpu.add(reading);
}

GpuEvidence* Evidence::gpu(int index) {
  for (GpuEvidence& card : gpus) {
    if (card.facts.index == index) return &card;
  }
  return nullptr;
}

void Evidence::add(Seconds, const Described& latest) {
  // A trial that failed says less about the tool than one before it that did not.
  if (!described || latest.parameters.size() >= described->parameters.size()) described = latest;
}

void Evidence::add(Seconds, const Notice& notice) {
  // Each trial of a benchmark may give the same warning, with figures of its own.
  const auto words_of = [&](std::string message) {
    if (described && timeline.trials().size() > 1)
      std::erase_if(message, [](char c) { return (c >= '0' && c <= '9') || c == '.'; });
    return message;
  };
  const auto same = [&](const Notice& other) {
    return words_of(other.message) == words_of(notice.message);
  };
  if (std::none_of(notices.begin(), notices.end(), same)) notices.push_back(notice);
}

void Evidence::add(Seconds, const GpusFound& found) {
  for (const GpuFacts& facts : found.gpus) {
    if (!gpus_found) {
      gpus.push_back({facts, GpuEnergyMeter(timeline, gpu_cadence, facts, &ledger.bins),
                      GpuGauges(timeline, gpu_cadence), GpuRows(timeline, gpu_cadence)});
    } else if (GpuEvidence* card = gpu(facts.index);
               card != nullptr && card->facts.uuid == facts.uuid) {
      card->facts = facts;
      card->energy.set_facts(facts);
    }
  }
  if (!gpus_found) gpus_found = found;
  find_shared_sensors();
}

void Evidence::find_shared_sensors() {
  for (GpuEvidence& card : gpus) {
    if (card.facts.sensor.empty()) continue;
    const auto shares_it = [&](const GpuEvidence& other) {
      return other.facts.sensor == card.facts.sensor;
    };
    const GpuEvidence& first = *std::find_if(gpus.begin(), gpus.end(), shares_it);
    if (&first != &card) card.energy_is_with = first.facts.index;
    card.sensor_covers_others =
        std::count_if(gpus.begin(), gpus.end(), shares_it) < card.facts.sensor_gpus;
  }
}

void Evidence::add(Seconds, const ZonesFound& found) {
  if (zones_found) return;
  zones_found = found;
  cpu.set_zones(found.zones);
}

void Evidence::add(Seconds, const Unavailable& unavailable) {
  for (const int index : unavailable.gpus) {
    GpuEvidence* card = gpu(index);
    if (card == nullptr) continue;
    for (const std::string& channel : unavailable.channels) {
      // The latest reason is the one that is found.
      card->unavailable.emplace(card->unavailable.begin(), channel, unavailable.reason);
    }
  }
}

void Evidence::add(Seconds time, const XidSeen& seen) {
  if (GpuEvidence* card = gpu(seen.gpu)) {
    card->faults.push_back({time, seen.xid, std::string(meaning_of_xid(seen.xid).meaning)});
  }
}

void Evidence::add(Seconds time, const GpuLost& lost) {
  GpuEvidence* card = gpu(lost.gpu);
  if (card != nullptr && !card->lost_at) card->lost_at = time;
}

void Evidence::add(Seconds, const StrangerSeen& seen) {
  if (GpuEvidence* card = gpu(seen.gpu)) card->strangers.push_back(seen);
}

void Evidence::add(Seconds time, const CounterStepped& step) {
  if (GpuEvidence* card = gpu(step.gpu)) card->energy.add(time, step);
}

}  // namespace wattmark
