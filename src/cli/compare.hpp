// What `compare` and `report` share.
#pragma once

#include <vector>

#include "cli/command.hpp"
#include "model/comparison.hpp"

namespace wattmark {

/// `options`, and then those that choose a basis.
std::vector<Option> with_basis_options(std::vector<Option> options);

Basis basis_from(const Arguments& arguments);

}  // namespace wattmark
