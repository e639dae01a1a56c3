// A GPU benchmark's figures for each card, set beside what that card's sensors saw meanwhile.
#pragma once

#include <vector>

#include "analysis/run_accumulator.hpp"

namespace wattmark {

/// `id` is a UUID or a PCI address.
bool is_gpu(const GpuFacts& gpu, std::string_view id);

/// Adds shares of the peak and of the link, and the time until throttling.
void add_device_metrics(const RunAccumulator& recorded, Summary& summary);

}  // namespace wattmark
