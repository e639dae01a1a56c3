#include "sampling/sensor_probe.hpp"

#include "meters/host_meter.hpp"
#include "os/process.hpp"
#include "os/process_table.hpp"
#include "sampling/fabric_probe.hpp"
#include "sampling/job_counters.hpp"
#include "sensors/host/host.hpp"
#include "sensors/sources.hpp"

namespace wattmark {
namespace {

using Sensors = std::vector<std::unique_ptr<Sensor>>;

SampleColumns columns_for(std::vector<Channel> channels, const Sensors& sensors) {
  for (const auto& sensor : sensors) {
    for (const Channel channel : sensor->channels) {
      if (!is_in(channel, channels)) channels.push_back(channel);
    }
  }
  return SampleColumns(channels);
}

class SensorProbe : public Probe {
 public:
  SensorProbe(const std::string& sampler, const ProbeContext& context, Sensors sensors,
              const std::vector<Channel>& first_columns = {})
      : Probe(context, columns_for(first_columns, sensors)),
        context_(context),
        sampler_(sampler),
        sensors_(std::move(sensors)) {
    DevicesFound all{.sampler = sampler};
    for (const auto& sensor : sensors_) {
      const DevicesFound& own = sensor->found;
      append(all.devices, own.devices);
      all.incomplete = all.incomplete || own.incomplete;
      if (all.reason.empty()) all.reason = own.reason;
    }
    has_meters_ = !all.devices.empty();
    events_.add({context.clock.now(), all});
  }

  bool has_devices() const override { return true; }
  Seconds period() const override { return std::min(context_.plan.interval, kLongestCpuPeriod); }

  void record(Occasion occasion) override { read_all(occasion, context_.clock.now()); }

 protected:
  void read_all(Occasion occasion, Seconds now) {
    int position = 0;
    for (const auto& sensor : sensors_) {
      for (size_t device = 0; device < sensor->found.devices.size(); ++device) {
        Reading reading(now, position++);
        sensor->read(device, reading);
        if (!reading.empty()) samples_.add(reading);
      }
      if (!sensor->failure.empty() && !std::exchange(has_told_of_failure_, true))
        events_.add({now, SensorFailed{sampler_, sensor->failure}});
    }
    Reading host(now, Reading::kHost);
    read_own(occasion, host);
    for (const auto& sensor : sensors_) sensor->read_host(host);
    // With no sensor at all, the rows still say how long a killed run lasted.
    if (!has_meters_ || !host.empty()) samples_.add(host);
  }

  virtual void read_own(Occasion /*occasion*/, Reading& /*host*/) {}

  const ProbeContext& context_;
  std::string sampler_;
  Sensors sensors_;
  bool has_meters_ = false;

 private:
  bool has_told_of_failure_ = false;
};

/// For a meter that firmware or another computer answers for, which can take a second.
class SlowMeterProbe : public SensorProbe {
 public:
  using SensorProbe::SensorProbe;

  bool has_devices() const override { return has_meters_; }
  /// Most have no counter, so what is drawn between two readings is never seen.
  Seconds period() const override {
    return own_period().value_or(std::min(SensorProbe::period(), Seconds(1)));
  }

  void record(Occasion occasion) override {
    const Seconds now = context_.clock.now();
    // A job may mark thousands of phases a second.
    if (occasion == Occasion::mark && now < mark_due_) return;
    answer_early();
    read_all(occasion, now);
    mark_due_ = now + own_period().value_or((context_.clock.now() - now) * 50);
  }

 private:
  std::optional<Seconds> own_period() const {
    return sensors_.front()->own_period(context_.clock.now());
  }

  Seconds mark_due_;
};

/// Also reads CPU time, for which it must know the workload's processes.
class CpuProbe : public SensorProbe {
 public:
  CpuProbe(const ProbeContext& context, Sensors sensors, const SamplerState& state,
           const JobTree& job)
      : SensorProbe(std::string(kCpuSampler), context, std::move(sensors),
                    {Channel::energy, Channel::host_busy, Channel::workload_cpu,
                     Channel::workload_memory, Channel::workload_read, Channel::workload_written,
                     Channel::workload_cpu_wait, Channel::workload_disk_wait}),
        state_(state),
        job_(job),
        counters_(job),
        is_beside_grace_(has_grace_cpus(context.sysfs)) {}

  Seconds period() const override {
    if (has_meters_ || is_beside_grace_ || !state_.gpus_are_sampled || context_.plan.is_whole_node)
      return SensorProbe::period();
    // Beside a GPU, the estimate from /proc is a small part of the total.
    return state_.is_followed ? kShortestProcPeriod : proc_period();
  }

 private:
  static constexpr Seconds kShortestProcPeriod{5};

  /// It grows with the trial, so that even a short one has some readings for its advice.
  Seconds proc_period() const {
    return std::clamp((context_.clock.now() - trial_began_) / 2, kShortestProcPeriod,
                      kLongestCpuPeriod);
  }

  void read_own(Occasion occasion, Reading& host) override {
    constexpr double kShareForMarks = 0.02;
    if (occasion == Occasion::start) {
      trial_began_ = host.time;
      counters_.restart();
    }
    // A whole node's run may be cut to a job's trials, which needs its CPU time at every reading.
    if (occasion == Occasion::tick && host.time < proc_due_ && !context_.plan.is_whole_node) return;
    // A job may mark thousands of phases a second.
    if (occasion == Occasion::mark && host.time < mark_due_) return;
    proc_due_ = host.time + (has_meters_ || is_beside_grace_ ? proc_period() : Seconds(0.9));
    const Seconds cost_before = occasion == Occasion::mark ? own_cpu_time() : Seconds(0);
    read_processes(occasion, host);
    if (occasion == Occasion::mark)
      mark_due_ = host.time + (own_cpu_time() - cost_before) / kShareForMarks;
  }

  void read_processes(Occasion occasion, Reading& host) {
    const std::optional<Seconds> busy = busy_time_in(read_attribute(proc_stat_, 256).value_or(""));
    host.set(Channel::host_busy, busy);
    if (!context_.plan.is_whole_node) host.set(Channel::workload_memory, job_.take_peak_memory());
    // As the supervisor reckons it at the end of the trial.
    const bool is_whole_node = context_.plan.is_whole_node;
    const Seconds beside =
        (is_whole_node ? busy : cpu_time_of_tree(state_.service_pid)).value_or(Seconds(0));
    if (occasion == Occasion::start) {
      beside_at_start_ = beside;
    } else if (occasion != Occasion::end) {
      std::optional<Seconds> own =
          is_whole_node ? std::optional(Seconds(0)) : job_.cpu_time_so_far();
      if (own && beside_at_start_) *own += std::max(beside - *beside_at_start_, Seconds(0));
      if (beside_at_start_ || !is_whole_node) host.set(Channel::workload_cpu, own);
      if (own && !is_whole_node) counters_.read(host);
    }
  }

  const SamplerState& state_;
  const JobTree& job_;
  JobCounters counters_;
  bool is_beside_grace_;
  Descriptor proc_stat_ = open_to_read("/proc/stat");
  Seconds trial_began_;
  Seconds proc_due_;
  Seconds mark_due_;
  std::optional<Seconds> beside_at_start_;  ///< CPU time of the service, or of the whole node.
};

}  // namespace

std::vector<std::string> sensor_samplers(const ProbeContext& context) {
  std::vector<std::string> names;
  for (const SensorSource& source : sensor_sources(context.sysfs, context.plan.node_meter)) {
    if (!is_in(source.sampler, names)) names.emplace_back(source.sampler);
  }
  if (has_rdma_devices(context.sysfs)) names.emplace_back(kFabricSampler);
  return names;
}

std::unique_ptr<Probe> make_sensor_probe(const std::string& sampler, const ProbeContext& context,
                                         const SamplerState& state, const JobTree& job) {
  if (sampler == kFabricSampler) return std::make_unique<FabricProbe>(context);
  Sensors sensors;
  for (const SensorSource& source : sensor_sources(context.sysfs, context.plan.node_meter)) {
    if (source.sampler == sampler) sensors.push_back(source.open(context.sysfs));
  }
  if (sampler == kCpuSampler)
    return std::make_unique<CpuProbe>(context, std::move(sensors), state, job);
  return std::make_unique<SlowMeterProbe>(sampler, context, std::move(sensors));
}

}  // namespace wattmark
