// What wattmark asks of a GPU, whoever made it. A sensor's failure is data: a value that cannot be
// read is left out, and nothing here throws. Any call may hang or crash inside a driver, so only a
// sampler process makes them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/event.hpp"
#include "model/reading.hpp"

namespace wattmark {

class Gpu {
 public:
  virtual ~Gpu() = default;

  /// Its identity at first, and everything once its driver has been told to watch it.
  GpuFacts facts;

  virtual std::optional<Joules> energy() { return std::nullopt; }
  virtual std::optional<Watts> power() = 0;
  /// Everything that changes from moment to moment, but for energy.
  virtual void read(Reading& reading) = 0;
  /// Limits, fans, the link and error counts.
  virtual void read_slow(Reading& reading) = 0;
  /// May take 40 ms. Only for a card whose facts say that its traffic is spot-checked.
  virtual void check_traffic(Reading& /*reading*/) {}
  /// The PIDs, as the driver knows them, of what computes on the card.
  virtual std::vector<int> processes() { return {}; }
  /// Adds to the facts what is too slow to ask before every run.
  virtual void check_health() {}
  /// Asked after a reading that came back empty.
  virtual bool is_lost() = 0;
};

class GpuDriver {
 public:
  virtual ~GpuDriver() = default;

  std::vector<std::unique_ptr<Gpu>> gpus;
  std::string version;
  /// Why cards that exist cannot be read, with the remedy.
  std::string trouble;

  /// Completes the facts of those of its cards that will be measured, and prepares to read them.
  virtual void watch(const std::vector<Gpu*>& chosen, Seconds interval) = 0;

  /// Faults, and reasons for missing values, that have come up since the last call.
  virtual std::vector<Event> news(Seconds now) = 0;
};

}  // namespace wattmark
