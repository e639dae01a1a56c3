// Everything that a journal has said so far, reduced to running sums.
#pragma once

#include <optional>
#include <unordered_set>
#include <vector>

#include "carbon/ledger.hpp"
#include "meters/activity.hpp"
#include "meters/device_meters.hpp"
#include "meters/energy_meter.hpp"
#include "meters/gpu_gauges.hpp"
#include "meters/gpu_rows.hpp"
#include "meters/gpu_states.hpp"
#include "meters/host_meter.hpp"
#include "meters/share_meter.hpp"
#include "model/journal_sink.hpp"
#include "model/summary.hpp"

namespace wattmark {

struct GpuAccumulator {
  GpuFacts facts;
  EnergyMeter energy;
  GpuGauges gauges;
  GpuRows rows;
  GpuActivity activity;
  bool sensor_covers_others = false;  ///< GPUs that are not measured.
  Named<std::string> unavailable;     ///< Reasons, by channel.
  std::vector<Fault> faults;
  std::vector<OtherProcessSeen> other_processes;
  std::optional<Seconds> lost_at;
};

class RunAccumulator : public JournalSink {
 public:
  explicit RunAccumulator(RunHeader run_header);
  // The meters point at the timeline and the bins.
  RunAccumulator(const RunAccumulator&) = delete;
  RunAccumulator& operator=(const RunAccumulator&) = delete;

  void add_event(const Event& event) override;
  void add_reading(std::string_view sampler, const Reading& reading) override {
    take_reading(sampler, reading);
  }
  /// Adds it, and returns it as it should be shown until the next call. Nothing for a GPU's row
  /// that has no gauges.
  std::optional<ShownReading> take_reading(std::string_view sampler, const Reading& reading);

  std::vector<GpuFacts> gpu_facts() const { return transformed(gpus, &GpuAccumulator::facts); }
  /// Whether there may be GPUs whose energy is in no figure.
  bool misses_gpus() const {
    return !gpus_found || gpus_found->incomplete || (header.plan.expects_gpus && gpus.empty());
  }

  RunHeader header;
  Seconds slowed_period;  ///< Of the GPUs' gauges, if the driver could not keep the interval.
  Cadence cadence;
  Cadence gpu_cadence;
  Timeline timeline;
  Ledger ledger;
  HostMeter host;
  JobActivity job;
  DeviceMeters devices;
  ShareMeter shares;
  GpuStates states;
  std::vector<GpuAccumulator> gpus;
  std::vector<PortSummary> fabric;
  std::vector<OtherNodesMeasured> other_nodes;
  std::optional<GpusFound> gpus_found;
  Named<SeriesSummary> series;

  std::optional<Described> described;
  std::optional<RunEnded> ending;
  Diagnostics diagnostics;

 private:
  GpuAccumulator* gpu(int index);
  std::optional<ShownReading> take_gpu_reading(const Reading& reading);
  void add_gpu(const GpuFacts& facts);
  GpuAccumulator* recover_gpu(int index);
  void find_shared_sensors();

  void add(Seconds time, const TrialStarted& started) {
    timeline.begin_trial(time, started.warmup);
  }
  void add(Seconds time, const TrialEnded& ended) {
    // A watch may stop at any point of the job.
    if (header.plan.attached_pid) timeline.cut_short_open_phases();
    timeline.end_trial(time, ended);
  }
  void add(Seconds, const WorkStated& stated) { timeline.add_work(stated); }
  void add(Seconds, const PhaseCutShort& cut) { timeline.cut_short(cut.phase); }
  void add(Seconds time, const Marked& marked);
  void add(Seconds, const Logged& logged);
  void add(Seconds, const Reported& reported) { timeline.report(reported); }
  void add(Seconds, const RunEnded& ended) { ending = ended; }
  void add(Seconds, const GridRead& read) { ledger.add(read); }
  void add(Seconds, const CarbonFilled& filled) { ledger.add(filled); }
  void add(Seconds, const GaugesSlowed& slowed) {
    slowed_period = std::max(slowed_period, slowed.period);
  }
  void add(Seconds, const Described& latest);
  void add(Seconds, const Diagnostic& diagnostic);
  void add(Seconds, const GpusFound& found);
  void add(Seconds, const DevicesFound& found) { devices.add(found); }
  void add(Seconds, const SensorFailed& failed) { devices.add(failed); }
  void add(Seconds, const Unavailable& unavailable);
  void add(Seconds time, const XidSeen& seen);
  void add(Seconds time, const GpuLost& lost);
  void add(Seconds, const OtherProcessSeen& seen);
  void add(Seconds time, const CounterStepped& step);
  void add(Seconds, const FabricPort& port);
  void add(Seconds, const OtherNodesMeasured& others) { other_nodes.push_back(others); }

  std::unordered_set<std::string> phase_names_;
  bool has_lost_gpu_list_ = false;
  Reading gpu_row_;
  Device host_device_{.kind = DeviceKind::host, .id = "CPU"};
};

/// Follows a run in order to draw or export its readings.
class ReadingFollower : public JournalSink {
 public:
  explicit ReadingFollower(RunHeader header) : recorded(std::move(header)) {}

  void add_event(const Event& event) override { recorded.add_event(event); }
  void add_reading(std::string_view sampler, const Reading& reading) final {
    if (const std::optional<ShownReading> shown = recorded.take_reading(sampler, reading))
      show(*shown);
  }

  RunAccumulator recorded;

 private:
  virtual void show(const ShownReading& shown) = 0;
};

}  // namespace wattmark
