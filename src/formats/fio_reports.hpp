// fio's normal and terse output, converted to the shape of its JSON.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/record.hpp"

namespace wattmark {

/// The name under which `fio --client` adds up its servers' jobs.
inline constexpr std::string_view kFioTotal = "All clients";

/// The jobs that fio printed at one time. A job that cannot be read has a key "damage".
struct FioReport {
  Record record;
  size_t position = 0;      ///< Where it starts in the text.
  std::string damage;       ///< What else is missing, if anything.
  bool starts_run = false;  ///< fio was started anew before it, if the output says so.
};

std::vector<FioReport> fio_text_reports(std::string_view text);

/// Without the running totals that --status-interval prints. Empty if there is no terse line.
std::vector<FioReport> fio_terse_reports(std::string_view text);

}  // namespace wattmark
