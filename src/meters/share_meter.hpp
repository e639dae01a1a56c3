// Whose the CPU's energy is. docs/energy.md gives the rule and its limits.
//
// In each stretch between two readings of /proc, every second of every CPU gets an equal part of
// the energy. It is done stretch by stretch so that jobs which overlap only in part are never
// charged for each other's busy times.
#pragma once

#include <map>
#include <optional>

#include "meters/timeline.hpp"
#include "model/reading.hpp"

namespace wattmark {

/// Parts of the CPU's energy. The first three add up to 1.
struct CpuShares {
  double own = 0;
  double others = 0;
  double idle = 0;
  /// The part of `idle` that falls to the job if it is divided as the busy time is.
  double idle_by_use = 0;
};

class ShareMeter {
 public:
  ShareMeter(const Timeline& timeline, int cpus) : timeline_(&timeline), cpus_(cpus) {}

  /// A reading of a package or of DRAM, with its power since the last one.
  void add_power(const Device& device, const Reading& reading);
  void add_host(const Reading& reading);

  /// Nothing if no stretch of the scope has both energy and CPU times.
  std::optional<CpuShares> shares(const Scope& scope) const;

 private:
  struct Sums {
    double whole = 0;
    CpuShares parts;
    Sums& operator+=(const Sums& other);
  };
  struct Stretch {
    Period period;
    CpuShares shares;
  };
  struct BusyReading {
    Seconds time;
    Seconds busy;
  };

  void divide(const Trial& trial, Seconds own_so_far, BusyReading before, BusyReading now);
  void charge(size_t cell, Joules energy, const CpuShares& shares);

  const Timeline* timeline_;
  int cpus_;
  std::map<std::string, Seconds> power_read_;  ///< By device.
  std::map<size_t, Joules> undivided_;         ///< By cell.
  std::optional<BusyReading> latest_;
  std::optional<Stretch> last_stretch_;
  size_t next_trial_ = 0;  ///< The first that has not been divided to its end.
  Seconds own_so_far_;     ///< In that trial.
  Cells<Sums> sums_;
};

}  // namespace wattmark
