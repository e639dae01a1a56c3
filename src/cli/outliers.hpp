#pragma once

#include "cli/settings.hpp"
#include "model/fleet.hpp"

namespace wattmark {

/// Of any PATH. Throws if it holds nothing to judge.
FleetFindings judge_fleet(const std::string& path, const Settings& settings);

std::string fleet_text(const FleetFindings& found);

}  // namespace wattmark
