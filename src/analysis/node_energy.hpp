// The whole node's energy from its own meter, if that meter can be believed.
#pragma once

#include <string>
#include <vector>

#include "analysis/run_accumulator.hpp"

namespace wattmark {

/// Why the node's meter gives this run no figure, as a warning. Nothing if it does give one, if
/// there is no meter, or if the run was too short for any sensor.
std::optional<Diagnostic> check_node_meter(const RunAccumulator& recorded);

/// Adds the node's energy and power, and what `energy` leaves over, and returns the first. It adds
/// nothing on a machine with no meter, which is most. `fault` is what `check_node_meter` found.
Series record_node_energy(const RunAccumulator& recorded, const std::vector<Scope>& scopes,
                          const Series& energy, const std::optional<Diagnostic>& fault,
                          Results& results);

}  // namespace wattmark
