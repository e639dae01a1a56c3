// CPU time from /proc, and the host's gauges.
#pragma once

#include <optional>

#include "meters/profile.hpp"
#include "meters/series.hpp"
#include "model/reading.hpp"

namespace wattmark {

/// Counters wrap within minutes, so they are read this often whatever the recording interval.
inline constexpr Seconds kLongestCpuPeriod{30};

class HostMeter {
 public:
  HostMeter(const Timeline& timeline, const Bins* bins) : timeline_(&timeline), bins_(bins) {}

  void add(const Reading& reading);

  std::optional<Figure> workload_time(const Scope& scope) const;
  /// CPU time of every process on the machine.
  Seconds host_time(const Scope& scope) const { return host_.over(scope); }

  /// When the workload's CPU time was used.
  Binned binned_workload_time(const Scope& scope) const;

  std::optional<Figure> highest(Channel gauge, const Scope& scope) const;

 private:
  struct Highest {
    std::optional<double> value;
    void operator+=(const Highest& other) { value = std::max(value, other.value); }
  };
  struct Gauge {
    Seconds read;
    Cells<Highest> highest;
  };

  void add_times(const Reading& reading);

  const Timeline* timeline_;
  const Bins* bins_;
  std::map<Channel, Gauge> gauges_;
  Cells<Seconds> host_;
  Cells<Seconds> workload_;
  Profile workload_profile_;
  std::optional<Reading> latest_host_;
  std::map<double, Seconds> last_read_by_trial_;
  Seconds workload_read_;
  Seconds workload_time_;
};

}  // namespace wattmark
