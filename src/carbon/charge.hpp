// From energy to carbon and money: each bin's energy at that bin's intensity.
#pragma once

#include <vector>

#include "carbon/embodied.hpp"
#include "carbon/ledger.hpp"
#include "model/summary.hpp"

namespace wattmark {

/// A scope's seconds and joules in each bin. Both have the same bins.
struct Usage {
  Binned time;
  Binned energy;

  Usage& operator+=(const Usage& other);
};

struct Footprint {
  Series energy;
  std::string covers;
  std::vector<Usage> usage;  ///< By scope. Each is empty if the run has no bins.

  Usage over_all_scopes() const;
};

/// Each of the figures that carbon can be charged on.
struct Footprints {
  Footprint sensors;
  Footprint own;
  Footprint node;

  const Footprint& on(ChargedOn basis) const {
    if (basis == ChargedOn::node) return node;
    return basis == ChargedOn::own ? own : sensors;
  }
};

/// How much was done in each scope.
struct StatedWork {
  std::string unit;
  Series amounts;
};

/// Adds carbon, its mean intensity, embodied carbon and cost, and the figures per unit of work if
/// `work` is given.
void record_carbon(const Ledger& ledger, const Hardware& hardware, const std::vector<Scope>& scopes,
                   const Footprints& footprints, const std::optional<StatedWork>& work,
                   Results& results);

/// Fills in the summary's source, slots and earlier figures.
void describe_carbon(const Ledger& ledger, const Footprints& footprints, Summary& summary);

/// Does both of the above for an energy that another tool reported, assuming constant power.
void charge_report(const Ledger& ledger, const Hardware& hardware, const std::vector<Scope>& trials,
                   Summary& summary);

}  // namespace wattmark
