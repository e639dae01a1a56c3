#pragma once

#include "benchmarks/options.hpp"
#include "benchmarks/outcome.hpp"

namespace wattmark::gpu {

void run_gemm(const Options& options, Outcome& outcome);
void run_peak(const Options& options, Outcome& outcome);
void run_memory(const Options& options, Outcome& outcome);
void run_transfer(const Options& options, Outcome& outcome);
void run_rfi(const Options& options, Outcome& outcome);

/// Says in the outcome whose matrix kernel ran.
void label_kernel(const Options& options, Outcome& outcome);
/// Says in the outcome how FP8 products were summed, which changes their speed and their error.
void label_fp8(Outcome& outcome);

/// `command` starts this program again with the same options.
void run_burn(const Options& options, const std::vector<std::string>& command, Outcome& outcome);
/// One device's part of that, in a process of its own. See burn.cpp.
void work_at_burn(const Options& options, Device& device);

}  // namespace wattmark::gpu
