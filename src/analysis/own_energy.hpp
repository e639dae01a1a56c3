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

/// The job's own energy. For whole trials, it adds that and the CPU's three shares to `results`.
Series record_own_energy(const RunAccumulator& recorded, const std::vector<Scope>& scopes,
                         const Series& energy, const EnergyParts& parts, Results& results);

}  // namespace wattmark
