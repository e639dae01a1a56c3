// How busy the GPUs and the job's processes were at each time, for advice. The bins widen as the
// run goes on, so memory does not grow with its length.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <vector>

#include "meters/timeline.hpp"
#include "model/carbon.hpp"
#include "model/reading.hpp"

namespace wattmark {

/// CPU time is counted in ticks of 10 ms, so a rate over less than this is too coarse.
inline constexpr Seconds kShortestCpuStep{0.15};

/// A mean over time.
struct TimeMean {
  Seconds time;
  double integral = 0;

  void add(Seconds more, double value) { *this += {more, value * more.value}; }
  void operator+=(const TimeMean& other) {
    time += other.time;
    integral += other.integral;
  }
  std::optional<double> value() const {
    return time > Seconds(0) ? std::optional(integral / time.value) : std::nullopt;
  }
};

/// One rate over time.
class History {
 public:
  void add(Period period, double value);

  TimeMean over(Period period) const;
  /// Calls visit(part, bin) in order, for each bin's part of the period.
  template <class Visit>
  void for_each(Period period, Visit visit) const {
    for (double bin = std::max(std::floor(period.begin / width_), 0.0);
         bin < static_cast<double>(bins_.size()) && width_ * bin < period.end; ++bin) {
      const Period part{std::max(period.begin, width_ * bin),
                        std::min(period.end, width_ * (bin + 1))};
      visit(part, bins_[static_cast<size_t>(bin)]);
    }
  }

 private:
  Seconds width_{0.5};
  std::vector<TimeMean> bins_;
};

class GpuActivity {
 public:
  void add(const Reading& gauges, const Cadence& cadence);

  History use;         ///< From 0 to 1.
  History power;       ///< Watts.
  History idle_power;  ///< Only while it had been idle for a while, since power readings lag.
  std::optional<Watts> lowest_power;
  size_t readings = 0;

 private:
  struct Row {
    Seconds time;
    double use = 0;
    std::optional<double> power;
  };
  std::optional<Row> latest_;
};

/// The rates of the totals that are read for the job's processes, such as its CPU time.
class JobActivity {
 public:
  struct Step {
    Channel channel;
    Period period;
    double rate = 0;
  };

  explicit JobActivity(const Timeline& timeline) : timeline_(&timeline) {}

  void add(const Reading& host);
  /// What the latest reading added.
  const std::vector<Step>& latest_steps() const { return steps_; }
  const History& rate_of(Channel channel) const { return totals_.at(channel).rate; }

 private:
  struct Total {
    History rate;
    Seconds read{-1};
    double so_far = 0;
  };

  const Timeline* timeline_;
  std::map<Channel, Total> totals_{{Channel::workload_cpu, {}},
                                   {Channel::workload_read, {}},
                                   {Channel::workload_written, {}},
                                   {Channel::workload_cpu_wait, {}},
                                   {Channel::workload_disk_wait, {}}};
  std::vector<Step> steps_;
};

}  // namespace wattmark
