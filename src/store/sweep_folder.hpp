// Where a sweep keeps its plan and its trials.
#pragma once

#include <optional>

#include "model/sweep.hpp"
#include "os/files.hpp"

namespace wattmark {

/// Nothing if `sweep` did not make the set. Throws if its file is damaged.
std::optional<SweepPlan> read_sweep_plan(const Path& set);
void write_sweep_plan(const Path& set, const SweepPlan& plan);

/// It holds one setting's trials, each as a run. Those for warming up have a folder of their own.
Path folder_of_setting(const Path& set, size_t position, const Combination& combination,
                       bool is_warmup = false);

}  // namespace wattmark
