#pragma once

#include "cli/settings.hpp"
#include "model/fleet.hpp"

namespace wattmark {

/// The option, or else the one that the set was made with, or else the setting.
double threshold_for(const Roster& roster, const Settings& settings);

/// Of any PATH. Throws if it holds nothing to judge.
FleetFindings judge_fleet(const std::string& path, const Settings& settings);

std::string fleet_text(const FleetFindings& found);

}  // namespace wattmark
