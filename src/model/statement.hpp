// The footprint of a project's runs, as a paper or a funder asks for it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/summary.hpp"

namespace wattmark {

struct Statement {
  int runs = 0;
  int failed_runs = 0;
  int interrupted_runs = 0;
  Results totals;  ///< The set's.
  double gpu_hours = 0;
  Named<double> gpu_hours_by_model;  ///< The most first.
  /// Shares of the energy. The last three add up to 1.
  double failed_share = 0;
  double interrupted_share = 0;
  double measured_share = 0;
  double estimated_share = 0;
  double reported_share = 0;
  std::vector<std::string> tools;  ///< Those that gave the energy.
  std::vector<std::string> places;
  std::string training_type;             ///< From a tag of that name, if all the runs agree.
  std::vector<std::string> findings;     ///< Sentences with the figures.
  std::vector<std::string> assumptions;  ///< Sentences on the grid, the PUE and what is left out.
  Diagnostics warnings;
};

}  // namespace wattmark
