// CPU energy from RAPL's counters, and CPU time from /proc.
#pragma once

#include <optional>
#include <vector>

#include "analysis/profile.hpp"
#include "analysis/series.hpp"
#include "model/reading.hpp"

namespace wattmark {

struct CounterReading {
  Seconds time;
  Joules value;
};

/// Energy between two readings of a wrapping counter. A fall counts as a wrap only if the power
/// that it implies is believable; after a reset or a suspend there is no answer.
std::optional<Joules> energy_between(CounterReading before, CounterReading after,
                                     std::optional<Joules> range);

/// Counters wrap within minutes, so they are read this often whatever the recording interval.
inline constexpr Seconds kLongestCpuPeriod{30};

/// Each zone's mean power from one of its readings to the next.
class ZonePowers {
 public:
  /// Nothing after a gap or a reset, or too soon after the last. Requires an energy.
  std::optional<Watts> add(const Reading& reading, const Zone& zone, const Cadence& cadence);

  /// The time that the latest answer was for, if it was not too soon.
  std::optional<Period> stretch;

 private:
  std::map<int, CounterReading> latest_;
};

class CpuMeter {
 public:
  CpuMeter(const Timeline& timeline, Cadence cadence, const Bins* bins = nullptr);

  void set_zones(const std::vector<Zone>& zones);
  void add(const Reading& reading);

  /// Summed over the zones of that kind. Nothing if there are none, or if they stood still.
  std::optional<Figure> energy(Zone::Kind kind, const Scope& scope) const;
  bool has_gap(const Scope& scope) const;

  std::optional<Figure> workload_time(const Scope& scope) const;
  /// CPU time of every process on the machine.
  Seconds host_time(const Scope& scope) const { return host_.over(scope); }

  /// When the packages' and DRAM's energy, and the workload's CPU time, were used.
  Binned binned_energy(const Scope& scope) const;
  Binned binned_workload_time(const Scope& scope) const;

  std::optional<Figure> highest_temperature(const Scope& scope) const;

 private:
  struct Highest {
    std::optional<double> value;
    void operator+=(const Highest& other) { value = std::max(value, other.value); }
  };
  struct Sums {
    Joules energy;
    Seconds time;
    Sums& operator+=(const Sums& other);
  };
  struct Counter {
    Zone zone;
    std::optional<CounterReading> latest;
    Seconds changed;  ///< When it took its latest value.
    Cells<Sums> sums;
    Profile profile;
    std::optional<size_t> sibling;  ///< The first die of the same package.
    int like_sibling = 0;
    int unlike_sibling = 0;

    /// Some kernels list each die of a package, and give them all the package's counter.
    bool is_twin() const { return like_sibling > 4 * unlike_sibling; }
  };

  void add_energy(Counter& counter, CounterReading reading);
  void add_times(const Reading& reading);

  const Timeline* timeline_;
  const Bins* bins_;
  Cadence cadence_;
  std::vector<Counter> counters_;
  Cells<Highest> temperature_;
  Seconds temperature_read_;
  Cells<Seconds> host_;
  Cells<Seconds> workload_;
  Profile workload_profile_;
  std::optional<Reading> latest_host_;
  std::map<double, Seconds> last_read_by_trial_;
  Seconds workload_read_;
  Seconds workload_time_;
};

}  // namespace wattmark
