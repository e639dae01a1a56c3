// The words that each container engine wants.
#pragma once

#include <string>
#include <vector>

#include "launch/container.hpp"
#include "os/filter.hpp"

namespace wattmark {

ProgramResult ask_engine(const Engine& engine, std::vector<std::string> words,
                         Seconds timeout = Seconds(120));

/// The gist of an engine's complaint, without the values of the user's engine arguments.
std::string gist_of(const std::string& errors, const ContainerRequest& request);

std::string bind_argument(const Path& outside, const std::string& inside);

/// For containers and scratch folders. It tells a later wattmark whether this one is still alive.
std::string owned_name();

/// Warnings of containers whose wattmark is dead. Its scratch folders are removed.
Diagnostics find_leftovers(const Engine& engine);

}  // namespace wattmark
