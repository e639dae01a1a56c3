#pragma once

#include <functional>

#include "cli/settings.hpp"
#include "model/fleet.hpp"
#include "model/summary.hpp"

namespace wattmark {

/// `path` is anything that `show` takes. Throws if it holds no runs. `also` is given each run.
FleetFindings judge_fleet(const std::string& path, const Settings& settings,
                          const std::function<void(const Summary&)>& also = {});

std::string fleet_text(const FleetFindings& found);

}  // namespace wattmark
