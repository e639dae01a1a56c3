// What tells like runs apart, so that twelve of them are not all called "train".
#pragma once

#include <string>
#include <vector>

#include "model/summary.hpp"

namespace wattmark {

/// How far to look. Each includes those before it.
enum class DifferIn {
  settings,  ///< Parameters, tags, the command's arguments, the image, the GPU and its limit.
  commit,
  host,
};

/// For each run, a label such as "batch=256, precision=bf16" or "--lr 0.1". A kind of fact is used
/// only if it tells further runs apart, so the labels are all empty if nothing does.
std::vector<std::string> what_differs(const std::vector<const Summary*>& runs, DifferIn reach);

/// The same for a whole set, in which each run is told from the others of its name.
std::vector<std::string> what_differs_by_name(const std::vector<Summary>& runs, DifferIn reach);

/// The first ten digits.
std::string short_commit(const std::string& commit);

}  // namespace wattmark
