#pragma once

#include "bench/manifest.hpp"
#include "cli/settings.hpp"

namespace wattmark {

/// Those that the operands name, or else the standard suite, or with --list all.
std::vector<Manifest> chosen_manifests(const Settings& settings, const Arguments& arguments);

}  // namespace wattmark
