#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/units.hpp"

namespace wattmark {

/// What a program prints, given that input. Throws, with its last words, if it fails or overruns.
std::string filter_through(const std::vector<std::string>& program, std::string_view input,
                           Seconds patience);

}  // namespace wattmark
