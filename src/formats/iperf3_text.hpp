#pragma once

#include <string_view>

#include "formats/tool_output.hpp"

namespace wattmark {

/// The tests in what iperf3's client or server prints for people.
ToolOutput read_iperf3_text(std::string_view text);

}  // namespace wattmark
