// What turns energy into carbon and money.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/metric_table.hpp"
#include "model/units.hpp"

namespace wattmark {

/// Which emissions a figure counts. Figures of different kinds do not compare.
enum class Emissions { unstated, generation, lifecycle };

inline constexpr std::array kEmissionsInWords{"", "generation only", "life cycle"};

/// From the least certain to the most.
enum class SlotKind { forecast, estimate, given, actual };

inline constexpr std::array kSlotKindNames{"forecast", "estimate", "given", "actual"};

struct CarbonSource {
  std::string source;  ///< As `--carbon` takes it.
  std::string place;   ///< For people.
  std::string basis;
  /// Of a source that varies: nothing in a plan, and the energy-weighted mean in a summary.
  std::optional<GramsPerKwh> intensity;
  double pue = 1;
  bool is_average = false;  ///< It is a yearly average, and not the hour's figure.
  bool is_default = false;  ///< The user named no source.
  bool varies = false;      ///< Its figures come slot by slot.
  Emissions emissions = Emissions::unstated;
  std::string timezone;  ///< The zone that a file's times were taken to be in.
};

struct Price {
  double per_kwh = 0;
  std::string currency;

  bool operator==(const Price&) const = default;
};

/// The figure on which carbon and cost are charged: `energy`, `energy_own` or `node_energy`.
enum class ChargedOn { energy, own, node };

inline constexpr std::array kChargedOnNames{"energy", "own", "node"};

constexpr const MetricKind& metric_of(ChargedOn basis) {
  if (basis == ChargedOn::node) return metric::kNodeEnergy;
  return basis == ChargedOn::own ? metric::kEnergyOwn : metric::kEnergy;
}

/// The user's assumptions about the hardware and the bill.
struct Costing {
  std::optional<Price> price;
  std::optional<Grams> embodied_gpu;  ///< Of each measured GPU.
  std::optional<Grams> embodied_host;
  std::optional<Seconds> lifetime;
  std::optional<double> share;
  std::optional<ChargedOn> charge;

  ChargedOn charged_on() const { return charge.value_or(ChargedOn::energy); }
  bool operator==(const Costing&) const = default;
};

/// For carbon, its times are since 1970. For readings, they are since the run began.
struct Period {
  Seconds begin;
  Seconds end;

  bool operator==(const Period&) const = default;
  Seconds length() const { return end - begin; }
  bool overlaps(const Period& other) const { return begin < other.end && other.begin < end; }
};

/// The GB grid's slot, and the longest that a run goes without asking for a new figure.
inline constexpr Seconds kHalfHour{1800};

/// The dirtiest power stations emit about 1,300 g/kWh.
inline constexpr GramsPerKwh kHighestIntensity{5000};

/// A fraction under this is more likely to be in kg/kWh.
inline constexpr GramsPerKwh kLowestLikelyIntensity{1.5};

/// A stretch of time in which the intensity is constant.
struct Slot {
  Period period;
  GramsPerKwh intensity;
  SlotKind kind = SlotKind::given;
  Emissions emissions = Emissions::unstated;
  std::string doubt;  ///< Why the figure may be wrong.

  bool operator==(const Slot&) const = default;
};

/// Slots that do not overlap.
class SlotTable {
 public:
  /// Takes the place of what it overlaps, unless that is the same slot with a more certain figure.
  /// Returns whether anything changed.
  bool add(const Slot& slot);

  const Slot* at(Seconds time) const;
  /// Those that overlap the period, whole and in order.
  std::vector<Slot> within(Period period) const;
  /// The parts of the period that no slot covers.
  std::vector<Period> gaps(Period period) const;

 private:
  std::map<double, Slot>::const_iterator first_ending_after(Seconds time) const;

  std::map<double, Slot> by_end_;
};

/// Such as "generation only; forecast and actual".
std::string basis_of(const std::vector<Slot>& slots);

/// What all of the slots count, if they agree.
Emissions emissions_of(const std::vector<Slot>& slots);

}  // namespace wattmark
