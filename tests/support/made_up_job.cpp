#include "support/made_up_job.hpp"

#include <cmath>

#include "diagnose/summarise.hpp"

namespace wattmark::test {
namespace {

constexpr double kOneGibibyte = kMebibyte * 1024;

Reading reading_of(const MadeUpGpu& gpu, int index, double time, double time_in_trial) {
  const double use = gpu.use(time_in_trial);
  Reading reading(Seconds(time), index);
  reading.set(Channel::power, 60 + 3 * use);
  if (gpu.reports_use) reading.set(Channel::utilization, use);
  reading.set(Channel::memory_used, gpu.memory_gib * kOneGibibyte);
  reading.set(Channel::tensor_activity, gpu.tensor);
  reading.set(Channel::fp32_activity, gpu.fp32);
  reading.set(Channel::fp64_activity, gpu.fp64);
  return reading;
}

}  // namespace

std::unique_ptr<RunAccumulator> MadeUpJob::recorded() const {
  auto journal = std::make_unique<RunAccumulator>(header);
  journal->ledger.bins.use_about(Seconds(seconds / 4000));
  GpusFound found;
  for (int i = 0; i < std::ssize(gpus); ++i)
    found.gpus.push_back(
        {.index = i, .memory = Bytes(80 * kOneGibibyte), .power_limit = Watts(400)});
  journal->add_event({Seconds(0), found});
  journal->add_event({Seconds(0), DevicesFound{}});
  for (int trial = 0; trial < trials; ++trial) {
    journal->add_event({Seconds(trial * seconds), TrialStarted{}});
    for (const Event& event : trial == 0 ? events : std::vector<Event>()) journal->add_event(event);
    if (!ending) break;
    TrialEnded ended = *ending;
    ended.cpu_time = Seconds(cpus * seconds);
    journal->add_event({Seconds((trial + 1) * seconds), ended});
  }
  if (ending) journal->add_event({Seconds(trials * seconds), RunEnded{ending->status}});
  for (int second = 0; second <= trials * seconds; ++second) {
    const double time = second;
    const double in_trial = second == 0 ? 0 : time - seconds * std::ceil(time / seconds - 1);
    for (int i = 0; i < std::ssize(gpus); ++i)
      journal->add_reading(kGpuSampler, reading_of(gpus[i], i, time, in_trial));
    Reading host(Seconds(time), Reading::kHost);
    host.set(Channel::workload_cpu, cpus * in_trial);
    host.set(Channel::workload_cpu_wait, threads_waiting * in_trial);
    host.set(Channel::workload_disk_wait, blocked_share * in_trial);
    host.set(Channel::workload_read, bytes_read * in_trial);
    host.set(Channel::workload_written, bytes_written * in_trial);
    host.set(Channel::workload_memory, memory_gib * kOneGibibyte);
    if (second % 5 == 0 && !header.origin) journal->add_reading(kCpuSampler, host);
  }
  return journal;
}

Summary MadeUpJob::summary() const {
  return summarise(*recorded(), !ending);
}

}  // namespace wattmark::test
