// Summaries with chosen figures.
#pragma once

#include "model/comparison.hpp"

namespace wattmark::test {

struct Figures {
  std::string name;
  std::vector<double> values;
  std::string unit = "s";
  Better better = Better::lower;
};

/// A plain command, or if `benchmark` is given one whose headline is every figure but time and
/// energy.
Summary made_up(const std::vector<Figures>& metrics, const std::string& benchmark = "");

}  // namespace wattmark::test
