// What a job's processes were doing while its GPUs waited.
#pragma once

#include <string>

#include "advice/gpu_work.hpp"

namespace wattmark {

struct WaitCause {
  std::string evidence;  ///< Sentences, each after a space. Empty if the processes were not seen.
  std::string remedy;
  std::string_view code = advice_code::kGpuStarved;
};

/// `idle` is the share of the `working` time in which the busiest GPU waited.
WaitCause cause_of_waiting(const RunAccumulator& recorded, const Periods& working, double idle);

}  // namespace wattmark
