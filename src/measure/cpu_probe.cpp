#include "measure/cpu_probe.hpp"

#include "analysis/cpu_meter.hpp"
#include "os/process_table.hpp"
#include "sensors/host.hpp"
#include "text/numbers.hpp"

namespace wattmark {

CpuProbe::CpuProbe(const ProbeContext& context, const SamplerState& state)
    : Probe(context.folder.cpu_events(), context.folder.cpu_samples(), SampleColumns::for_cpus()),
      context_(context),
      state_(state),
      rapl_(context.sysfs),
      thermometers_(cpu_temperature_files(context.sysfs)),
      proc_stat_(open_to_read("/proc/stat")) {
  events_.add({context.clock.now(), rapl_.found()});
}

Seconds CpuProbe::period() const {
  // Beside a GPU, the estimate from /proc is a small part of the total.
  if (rapl_.found().zones.empty() && state_.gpus_are_sampled) {
    return state_.is_followed ? Seconds(5) : kLongestCpuPeriod;
  }
  return std::min(context_.plan.interval, kLongestCpuPeriod);
}

void CpuProbe::record(Occasion occasion) {
  const Seconds now = context_.clock.now();
  const size_t zones = rapl_.found().zones.size();
  for (size_t zone = 0; zone < zones; ++zone) {
    Reading reading(now, static_cast<int>(zone));
    reading.set(Channel::energy, rapl_.read(zone));
    if (!reading.empty()) samples_.add(reading);
  }
  Reading host(now, Reading::kHost);
  if (occasion != Occasion::tick || now >= proc_due_) {
    proc_due_ = now + (zones > 0 ? kLongestCpuPeriod : Seconds(0.9));
    const std::optional<Seconds> busy = busy_time_in(read_attribute(proc_stat_, 256).value_or(""));
    host.set(Channel::host_busy, busy);
    // As the supervisor reckons it at the end of the trial.
    const bool is_whole_node = context_.plan.is_whole_node;
    const Seconds beside =
        (is_whole_node ? busy : cpu_time_of_tree(state_.service_pid)).value_or(Seconds(0));
    if (occasion == Occasion::start) {
      beside_at_start_ = beside;
    } else if (occasion != Occasion::end) {
      std::optional<Seconds> own =
          is_whole_node ? std::optional(Seconds(0)) : cpu_time_of_tree(state_.workload_pid);
      if (own && beside_at_start_) *own += std::max(beside - *beside_at_start_, Seconds(0));
      if (beside_at_start_ || !is_whole_node) host.set(Channel::workload_cpu, own);
    }
  }
  for (const Path& file : thermometers_) {
    const std::optional<double> value = parse_number(read_attribute(file, 64).value_or(""));
    if (value)
      host.set(Channel::temperature,
               std::max(host.get(Channel::temperature), std::optional(*value / 1000)));
  }
  if (zones == 0 || !host.empty()) samples_.add(host);
}

}  // namespace wattmark
