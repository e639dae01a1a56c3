// The job's share of the carbon that making the hardware took, by the Software Carbon Intensity
// specification: M = total embodied x (time reserved / expected life) x share of the device.
#pragma once

#include <vector>

#include "meters/series.hpp"
#include "model/carbon.hpp"
#include "model/hardware.hpp"

namespace wattmark {

struct Hardware {
  Host host;
  std::vector<GpuFacts> gpus;
  bool misses_gpus = false;
};

/// Adds `embodied_carbon`, whose `covers` gives the assumptions.
Series record_embodied(const Hardware& hardware, const Costing& costing,
                       const std::vector<Scope>& scopes, Results& results);

}  // namespace wattmark
