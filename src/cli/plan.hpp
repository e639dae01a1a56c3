// From settings to what a subcommand needs, with every value checked.
#pragma once

#include "cli/settings.hpp"
#include "measure/sides.hpp"
#include "measure/supervisor.hpp"
#include "model/run.hpp"

namespace wattmark {

Plan plan_from(const Settings& settings, std::vector<std::string> command);

ImportOptions import_options_from(const Settings& settings, bool with_carbon = true);

Sources sources_from(const Settings& settings, bool with_carbon = true);

Path baselines_from(const Settings& settings);

/// A parser of whole numbers in that range.
std::function<int(const std::string&)> count_from(int least, int most = 1000000);

Surroundings surroundings_from(const Settings& settings);

Destination destination_from(const Settings& settings);

/// Throws if it is not one.
Path existing_folder(const std::string& path);

/// Where sysfs is mounted.
Path sysfs_from(const Settings& settings);

}  // namespace wattmark
