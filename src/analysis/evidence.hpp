// Everything that a journal has said so far, reduced to running sums.
#pragma once

#include <optional>
#include <vector>

#include "analysis/cpu_meter.hpp"
#include "analysis/gpu_energy.hpp"
#include "analysis/gpu_gauges.hpp"
#include "analysis/gpu_rows.hpp"
#include "analysis/gpu_states.hpp"
#include "analysis/ledger.hpp"
#include "model/journal_sink.hpp"
#include "model/summary.hpp"

namespace wattmark {

struct GpuEvidence {
  GpuFacts facts;
  GpuEnergyMeter energy;
  GpuGauges gauges;
  GpuRows rows;
  /// The GPU whose figures have this one's energy, if they share a sensor.
  std::optional<int> energy_is_with;
  bool sensor_covers_others = false;  ///< GPUs that are not measured.
  Named<std::string> unavailable;     ///< Reasons, by channel.
  std::vector<Fault> faults;
  std::vector<StrangerSeen> strangers;
  std::optional<Seconds> lost_at;
};

class Evidence : public JournalSink {
 public:
  explicit Evidence(RunHeader run_header);
  // The meters point at the timeline and the bins.
  Evidence(const Evidence&) = delete;
  Evidence& operator=(const Evidence&) = delete;

  void add_event(const Event& event) override;
  void add_gpu_reading(const Reading& reading) override { take_gpu_reading(reading); }
  /// Adds it, and returns it as it should be shown: without impossible values. Nothing for a row
  /// with no gauges. What it points to lasts until the next call.
  const Reading* take_gpu_reading(const Reading& reading);
  void add_cpu_reading(const Reading& reading) override;

  /// Whether there may be GPUs whose energy is in no figure.
  bool misses_gpus() const { return !gpus_found || gpus_found->incomplete; }

  RunHeader header;
  Seconds slowed_period;  ///< Of the GPUs' gauges, if the driver could not keep the interval.
  Cadence cadence;
  Cadence gpu_cadence;
  Timeline timeline;
  Ledger ledger;
  CpuMeter cpu;
  GpuStates states;
  std::vector<GpuEvidence> gpus;
  std::optional<GpusFound> gpus_found;
  std::optional<ZonesFound> zones_found;
  std::optional<Described> described;
  std::optional<RunEnded> ending;
  std::vector<Notice> notices;

 private:
  GpuEvidence* gpu(int index);
  void find_shared_sensors();

  void add(Seconds time, const TrialStarted& started) {
    timeline.begin_trial(time, started.warmup);
  }
  void add(Seconds time, const TrialEnded& ended) { timeline.end_trial(time, ended); }
  void add(Seconds time, const Marked& marked) { timeline.mark(time, marked.name); }
  void add(Seconds, const Reported& reported) { timeline.report(reported); }
  void add(Seconds, const RunEnded& ended) { ending = ended; }
  void add(Seconds, const GridRead& read) { ledger.add(read); }
  void add(Seconds, const CarbonFilled& filled) { ledger.add(filled); }
  void add(Seconds, const GaugesSlowed& slowed) {
    slowed_period = std::max(slowed_period, slowed.period);
  }
  void add(Seconds, const Described& latest);
  void add(Seconds, const Notice& notice);
  void add(Seconds, const GpusFound& found);
  void add(Seconds, const ZonesFound& found);
  void add(Seconds, const Unavailable& unavailable);
  void add(Seconds time, const XidSeen& seen);
  void add(Seconds time, const GpuLost& lost);
  void add(Seconds, const StrangerSeen& seen);
  void add(Seconds time, const CounterStepped& step);

  Reading gpu_row_;
};

}  // namespace wattmark
