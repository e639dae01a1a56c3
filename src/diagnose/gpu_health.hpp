// The rules by which a GPU is called slowed, busy, hot or faulty. `run`, `doctor` and `outliers`
// all use these, so that they agree about one card.
#pragma once

#include "meters/gpu_states.hpp"
#include "model/summary.hpp"

namespace wattmark {

/// Whether `time` in that state, out of `length`, is enough to alter a result.
bool is_significant(GpuState state, Seconds time, Seconds length);

/// The same for a card of a finished run. `state` is `heat`, `brake` or `hardware`.
bool was_slowed_by(GpuState state, const GpuSummary& gpu, const Summary& run);

/// Use is unknown if the card gives no utilisation, as under MIG, and draws little power.
enum class GpuUse { idle, busy, unknown };
GpuUse use_of(const GpuSummary& gpu);

/// The highest reading of the core's sensor, or of the hotspot's on a card that has only that.
std::optional<Celsius> peak_temperature(const GpuSummary& gpu);

inline bool has_lowered_limit(const GpuFacts& gpu) {
  return gpu.power_limit && gpu.power_limit < gpu.default_power_limit;
}

/// For a card that does not report throttling, which is every AMD card.
bool reached_slowdown_temperature(const GpuSummary& gpu);

/// Faults that the card had before it was measured, and keeps until it is reset, as `doctor` finds
/// them.
Diagnostics earlier_faults(const GpuFacts& gpu);

/// Whether a run has Xid errors that its job caused, and no fault of any card.
bool has_only_job_errors(const Summary& run);

}  // namespace wattmark
