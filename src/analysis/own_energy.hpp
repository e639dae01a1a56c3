// A job's own share of sensors that cover other jobs too.
#pragma once

#include <vector>

#include "analysis/run_accumulator.hpp"

namespace wattmark {

/// What `energy` is made of, in each scope.
struct EnergyParts {
  Series gpus;  ///< Each sensor once, even one that the CPU's covers.
  Series cpu;
  bool cpu_is_measured = false;
};

/// The job's own energy. It adds that to `results` for trials, and for phases that are charged on
/// it. Trials also get the CPU's three shares.
Series record_own_energy(const RunAccumulator& recorded, const std::vector<Scope>& scopes,
                         const Series& energy, const EnergyParts& parts, Results& results);

}  // namespace wattmark
