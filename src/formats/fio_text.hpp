#pragma once

#include <string_view>
#include <vector>

#include "formats/record.hpp"

namespace wattmark {

/// fio's normal or terse output in the shape of its JSON, one record for each report in the text.
/// Throws if one is cut short.
std::vector<Record> fio_reports_in(std::string_view text);

}  // namespace wattmark
