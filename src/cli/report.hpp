#pragma once

#include <string>

#include "os/files.hpp"

namespace wattmark {

/// The six panels of a run, finished or not. Throws if gnuplot fails.
std::string png_of_run(const Path& run);

}  // namespace wattmark
