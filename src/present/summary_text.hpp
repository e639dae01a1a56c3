#pragma once

#include <string>

#include "model/summary.hpp"
#include "present/style.hpp"

namespace wattmark {

/// One screen: headline figures, GPUs, phases, warnings.
std::string summary_text(const Summary& run, const Style& style);

/// Every metric, every reason for a missing one, and the machine's facts.
std::string details_text(const Summary& run, const Style& style);

/// A line per run, and the totals.
std::string set_text(const SetSummary& set, const Style& style);

/// The key figures of each benchmark, and its warnings.
std::string bench_text(const SetSummary& set, const Style& style);

/// Without the maker's name, which takes room and tells nothing.
std::string short_name(const GpuFacts& gpu);

}  // namespace wattmark
