// What a job's processes have read and written, and how long they have waited, since its start.
#pragma once

#include <map>

#include "model/reading.hpp"
#include "sampling/job_tree.hpp"

namespace wattmark {

class JobCounters {
 public:
  explicit JobCounters(const JobTree& job) : job_(job) {}

  /// Call just before each trial.
  void restart();
  /// A job with many threads is read less often, to bound the cost.
  void read(Reading& host);

 private:
  struct Totals {
    std::optional<DiskTraffic> traffic;
    std::map<int, Seconds> cpu_waits;  ///< By thread.
  };

  Totals read_totals() const;

  const JobTree& job_;
  DiskTraffic at_start_;
  std::map<int, Seconds> cpu_waits_;
  Seconds cpu_wait_;  ///< It keeps the waits of threads that have ended.
  Seconds due_;
};

}  // namespace wattmark
