// What wattmark asks of any sensor but a GPU. Its failure is data: a value that cannot be read is
// left out, and nothing here throws. Only a sampler's process opens one, so it may hang.
#pragma once

#include <vector>

#include "model/event.hpp"
#include "model/reading.hpp"

namespace wattmark {

class Sensor {
 public:
  virtual ~Sensor() = default;

  std::vector<Channel> channels;  ///< All that it may fill.
  DevicesFound found;             ///< Those with an energy meter.
  std::string failure;            ///< Why a reading last had no value, if that is known.

  /// `device` is a position in `found`.
  virtual void read(size_t /*device*/, Reading& /*reading*/) {}
  /// Adds gauges of the host itself.
  virtual void read_host(Reading& /*reading*/) {}
  /// For one that is too costly to read at every interval: the time until the next reading.
  virtual std::optional<Seconds> own_period(Seconds /*time_in_run*/) const { return std::nullopt; }
};

}  // namespace wattmark
