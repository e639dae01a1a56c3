// Whether a run's figures can be trusted. Each remark gives the fact, the consequence and the next
// step, and covers all the GPUs that it is true of.
#pragma once

#include <vector>

#include "analysis/evidence.hpp"

namespace wattmark {

/// Fills the warnings and notes of a summary whose figures are complete.
void add_remarks(const Evidence& evidence, const std::vector<Scope>& trials, Summary& summary);

/// The part of that which the journal has in words.
void add_recorded_remarks(const Evidence& evidence, Summary& summary);

/// The part that is about GPUs.
void add_gpu_remarks(const Evidence& evidence, const std::vector<Scope>& trials, Summary& summary);

}  // namespace wattmark
