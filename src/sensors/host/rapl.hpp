// CPU energy counters, through the kernel's powercap files.
#pragma once

#include <vector>

#include "os/files.hpp"
#include "sensors/sensor.hpp"

namespace wattmark {

/// Of the counters that it finds, only the platform's overlaps another.
class Rapl : public Sensor {
 public:
  explicit Rapl(const Path& sysfs);

  void read(size_t zone, Reading& reading) override;

  /// The two parts of `found.reason`.
  std::string problem;
  std::string remedy;

 private:
  void add_zones(const Path& powercap, std::string_view prefix);

  std::vector<Path> counters_;
  bool is_forbidden_ = false;
};

}  // namespace wattmark
