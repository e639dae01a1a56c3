// Turns settings into the checked values that subcommands need.
#pragma once

#include "bench/manifest.hpp"
#include "cli/settings.hpp"
#include "diagnose/specification.hpp"
#include "grid/grid.hpp"
#include "model/comparison.hpp"
#include "model/run.hpp"
#include "results/sides.hpp"
#include "run/supervisor.hpp"

namespace wattmark {

/// The script's name if an interpreter runs one, since every other job would be called "python".
std::string name_for(const std::vector<std::string>& command);

/// Each source that is set, with its PUE. The world average if none is.
std::vector<CarbonSource> carbon_sources_from(const Settings& settings);

Costing costing_from(const Settings& settings);

GridAccess grid_access_from(const Settings& settings);

Plan plan_from(const Settings& settings, std::vector<std::string> command);

/// If it `explains`, it says which of a project's benchmarks were passed over.
std::vector<Manifest> catalogue_from(const Settings& settings, bool explains = false);

/// The benchmarks that the operands name. With none, it is the standard suite and any other that
/// has a limit, or all for --list.
std::vector<Manifest> chosen_manifests(
    const Settings& settings, const std::optional<Specification>& specification = std::nullopt);

Basis basis_from(const Settings& settings);

double threshold_from(const Settings& settings);

Named<std::string> tags_from(const Settings& settings);

/// A new one, unless it is given.
int seed_from(const Settings& settings);

ImportOptions import_options_from(const Settings& settings, bool with_carbon = true);

Sources sources_from(const Settings& settings, bool with_carbon = true);

Path baselines_from(const Settings& settings);

/// A job can run without the GPU driver, so it waits less than a check of the GPUs does.
inline constexpr Seconds kDriverWaitForJobs{20};
inline constexpr Seconds kDriverWaitForChecks{60};
DriverAccess driver_access_from(const Settings& settings, Seconds default_wait);

RunOptions run_options_from(const Settings& settings, Seconds driver_wait = kDriverWaitForJobs);

ContainerRequest container_request_from(const Settings& settings);

/// If the settings name an image, finds it and the GPUs that it is to be given.
void put_in_container(const Settings& settings, bool may_pull, Plan& plan, RunOptions& run_options);

Destination destination_from(const Settings& settings);

/// Where sysfs is mounted.
Path sysfs_from(const Settings& settings);

}  // namespace wattmark
