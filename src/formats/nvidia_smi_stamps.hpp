// The time stamps that people's scripts put in an nvidia-smi log, in place of its own.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "text/dates.hpp"

namespace wattmark {

/// Seconds, milliseconds, microseconds or nanoseconds since 1970, or the default output of `date`.
std::optional<Stamp> parse_scripts_stamp(std::string_view text);

/// `date -Ins` and Python's logging put a comma before the fraction of a second. If the stamp in
/// that column was split there, joins it again. The cells must be views of one line.
void join_fraction_of_second(std::vector<std::string_view>& cells, size_t column);

}  // namespace wattmark
