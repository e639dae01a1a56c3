// What `compare` and `gate` print for scripts. docs/format.md describes it.
#pragma once

#include <string>

#include "model/comparison.hpp"

namespace wattmark {

std::string to_json(const Comparison& comparison);
std::string to_json(const GateResult& result);

}  // namespace wattmark
