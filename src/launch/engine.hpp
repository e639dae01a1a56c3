// Calling docker, podman or apptainer, and finding what a killed wattmark left behind.
#pragma once

#include <string>
#include <vector>

#include "launch/container.hpp"
#include "os/filter.hpp"

namespace wattmark {

ProgramResult ask_engine(const Engine& engine, std::vector<std::string> arguments,
                         Seconds timeout = Seconds(120));

/// The main line of an engine's errors. Values of the user's --engine-arg are hidden.
std::string main_error_line(const std::string& errors, const ContainerRequest& request);

std::string bind_argument(const Path& outside, const std::string& inside);

/// A prefix for containers and scratch folders. It identifies this process, so that a later
/// wattmark can tell whether their owner is still alive.
std::string owner_prefix();

/// Warns of containers whose wattmark has died, and removes its scratch folders.
Diagnostics find_leftovers(const Engine& engine);

}  // namespace wattmark
