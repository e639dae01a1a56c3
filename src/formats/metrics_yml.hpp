#pragma once

#include <string_view>
#include <vector>

#include "model/event.hpp"

namespace wattmark {

/// The numbers in a workload's metrics.yml. Its `time` becomes `score`, and a key that one of
/// wattmark's own metrics has gains the prefix `workload_`. Throws if it is not a YAML mapping.
std::vector<Reported> read_metrics_yml(std::string_view bytes);

}  // namespace wattmark
