// From a journal to time series. Live export and export afterwards are this one code path, so what
// is sent late has the same names and time stamps.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/run_accumulator.hpp"

namespace wattmark {

/// Takes one run's journal, and then its summary.
class Exporter : public ReadingFollower {
 public:
  using ReadingFollower::ReadingFollower;

  virtual void conclude(const Summary& run) = 0;

 protected:
  Seconds unix_time_of(const Reading& reading) const {
    return recorded.header.unix_anchor + reading.time;
  }
  /// Nothing if the grid's intensity at that time is not known.
  std::optional<GramsPerKwh> intensity_at(Seconds unix_time) const;
};

/// Values that share a moment and their labels.
struct Observation {
  struct Value {
    std::string metric;
    std::string unit;
    double number = 0;
  };

  Seconds unix_time;
  /// Of readings: gpu, cpu, node, job, series, grid. Of results: run, per_gpu, per_phase.
  std::string scope;
  /// host, name and run; and, where they apply, gpu, uuid, model, zone and phase.
  Named<std::string> labels;
  std::vector<Value> values;
  bool is_result = false;
  bool is_workloads = false;  ///< The name of its one value is the workload's, and can be any text.
};

/// Where observations go.
class Outlet {
 public:
  virtual ~Outlet() = default;
  virtual void add(const Observation& observation) = 0;
  /// Throws if it cannot be done.
  virtual void flush() = 0;
};

std::unique_ptr<Exporter> make_exporter(RunHeader header, Outlet& outlet);

/// A value as Prometheus names it, which is also what VictoriaMetrics makes of Influx's
/// measurement and field: "wattmark_", the scope, and `field`.
struct SeriesValue {
  std::string field;
  double number = 0;
  Named<std::string> labels;  ///< Besides the observation's.
};
SeriesValue as_series(const Observation& observation, const Observation::Value& value);

/// Bytes that are not UTF-8 become U+FFFD, and other control characters than the newline a space.
std::string as_label(std::string_view text);

}  // namespace wattmark
