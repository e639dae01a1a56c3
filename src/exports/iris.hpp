// A run in the terms of iris-gpubench, whose users' scripts and dashboards read them.
#pragma once

#include <variant>

#include "exports/influx.hpp"

namespace wattmark {

class IrisExporter : public Exporter {
 public:
  /// `outlet` may be null, for the files alone.
  IrisExporter(RunHeader header, InfluxOutlet* outlet)
      : Exporter(std::move(header)), outlet_(outlet) {}

  void conclude(const Summary& run) override;

  /// Call these two after `conclude`.
  std::string metrics_yml() const;
  std::string formatted_metrics() const;

 private:
  using Value = std::variant<std::monostate, std::string, int, double>;
  struct Average {
    double sum = 0;
    double seconds = 0;
  };

  void show(const ShownReading& row) override;
  void add_gpu_gauges(const Reading& reading);
  void send_tick();
  void send_carbon(Seconds unix_time);
  std::string shown(std::string_view key) const;

  InfluxOutlet* outlet_;
  std::map<int, Reading> tick_;
  std::map<int, Seconds> latest_;
  Seconds tick_due_;
  Seconds carbon_due_;
  std::array<Average, 6> averages_{};
  Named<Value> keys_;
};

}  // namespace wattmark
