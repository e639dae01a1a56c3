#include "sampling/job_counters.hpp"

#include "os/process.hpp"

namespace wattmark {

JobCounters::Totals JobCounters::read_totals() const {
  Totals totals;
  for (const ProcessFacts& process : job_.processes()) {
    if (const std::optional<DiskTraffic> own = disk_traffic_of(process.pid)) {
      const DiskTraffic others = totals.traffic.value_or(DiskTraffic{});
      totals.traffic = {others.read + own->read, others.written + own->written};
    }
    for (const auto& [thread, wait] : cpu_waits_of(process.pid)) totals.cpu_waits[thread] = wait;
  }
  return totals;
}

void JobCounters::restart() {
  Totals totals = read_totals();
  at_start_ = totals.traffic.value_or(DiskTraffic{});
  cpu_waits_ = std::move(totals.cpu_waits);
  cpu_wait_ = due_ = Seconds(0);
}

void JobCounters::read(Reading& host) {
  constexpr double kShareOfOneCpu = 0.002;
  if (host.time < due_) return;
  const Seconds cost_before = own_cpu_time();
  Totals totals = read_totals();
  due_ = host.time + (own_cpu_time() - cost_before) / kShareOfOneCpu;
  if (totals.traffic) {
    host.set(Channel::workload_read, std::max(totals.traffic->read - at_start_.read, Bytes(0)));
    host.set(Channel::workload_written,
             std::max(totals.traffic->written - at_start_.written, Bytes(0)));
    host.set(Channel::workload_disk_wait, job_.disk_wait_so_far());
  }
  if (totals.cpu_waits.empty()) return;
  for (const auto& [thread, wait] : totals.cpu_waits)
    cpu_wait_ += std::max(wait - cpu_waits_[thread], Seconds(0));
  cpu_waits_ = std::move(totals.cpu_waits);
  host.set(Channel::workload_cpu_wait, cpu_wait_);
}

}  // namespace wattmark
