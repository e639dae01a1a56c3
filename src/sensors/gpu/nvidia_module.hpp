// Grace Hopper and Grace Blackwell report the power of the GPU and that of the whole module, with
// its CPU and memory. Nothing says which of them the energy counter follows, so it is measured.
#pragma once

#include <vector>

#include "sensors/gpu/nvidia_gpu.hpp"

namespace wattmark {

/// Sets the power scope of each chosen card, and its sensor if it shares a module with others of
/// `all`. Takes 0.3 s if any is on a module, and up to 1.8 s if its load is changing.
void choose_power_scopes(const std::vector<NvidiaGpu*>& chosen, const std::vector<NvidiaGpu*>& all);

}  // namespace wattmark
