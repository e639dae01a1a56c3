// From a load's requests to its metrics and warnings.
#pragma once

#include <string>
#include <vector>

#include "model/event.hpp"
#include "serve/load.hpp"

namespace wattmark::serving {

struct LoadFigures {
  std::vector<Reported> metrics;
  Diagnostics warnings;
  std::string prompts_digest;
  std::string failure;  ///< Why there is no result. Empty if there is one.
};

LoadFigures figures_of(const Load& load, const LoadOptions& options);

/// The document that formats/own_results.cpp reads.
std::string to_json(const LoadFigures& figures, const LoadOptions& options);

/// A row for each request.
std::string to_csv(const Load& load);

}  // namespace wattmark::serving
