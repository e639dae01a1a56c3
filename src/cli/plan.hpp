// From settings to what a subcommand needs, with every value checked.
#pragma once

#include "cli/settings.hpp"
#include "measure/sides.hpp"
#include "measure/supervisor.hpp"
#include "model/run.hpp"

namespace wattmark {

/// The script's name if an interpreter runs one, since every other job would be called "python".
std::string name_for(const std::vector<std::string>& command);

Plan plan_from(const Settings& settings, std::vector<std::string> command);

double threshold_from(const Settings& settings);

ImportOptions import_options_from(const Settings& settings, bool with_carbon = true);

Sources sources_from(const Settings& settings, bool with_carbon = true);

Path baselines_from(const Settings& settings);

/// A parser of whole numbers in that range.
std::function<int(const std::string&)> count_from(int least, int most = 1000000);

/// A job does not wait long for the GPU driver. A check of the GPUs is nothing without it.
inline constexpr Seconds kDriverWaitForJobs{20};
inline constexpr Seconds kDriverWaitForChecks{60};
DriverAccess driver_access_from(const Settings& settings, Seconds usual_wait);

Surroundings surroundings_from(const Settings& settings, Seconds driver_wait = kDriverWaitForJobs);

ContainerRequest container_request_from(const Settings& settings);

/// If the settings name an image, finds it and the GPUs that it is to be given.
void put_in_container(const Settings& settings, bool may_pull, Plan& plan,
                      Surroundings& surroundings);

Destination destination_from(const Settings& settings);

/// Throws if it is not one.
Path existing_folder(const std::string& path);

/// Where sysfs is mounted.
Path sysfs_from(const Settings& settings);

}  // namespace wattmark
