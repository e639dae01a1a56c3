// A run's figures per watt, per joule, per GPU, per unit of work, or as a share of the peak.
#pragma once

#include <optional>

#include "model/comparison.hpp"

namespace wattmark {

/// Energy, carbon, power and money: what a job takes, apart from time.
bool is_cost(const Metric& metric);

/// Whether the basis changes this metric. `is_speed` marks headline metrics and the workload's own.
bool is_changed_by(Basis basis, std::string_view name, const Metric& metric, bool is_speed);

/// Trial by trial. A figure that is better higher is divided, and a time multiplied. Nothing if the
/// run lacks the figure to divide or multiply by.
std::optional<Metric> normalised(const Summary& run, std::string_view name, Basis basis);

/// What a time becomes on that basis, such as "GPU time". Empty if it is still a time.
std::string_view name_of_time_on(Basis basis);

/// What a run must have for that basis, as part of a message.
std::string_view requirement_of(Basis basis);

/// False if the headline is a rate, since such a benchmark may run for a fixed time. An imported
/// run is always taken to be fixed work.
bool is_fixed_work(const Summary& run, std::string_view headline);

/// The energy that each trial would take for a fixed amount of work. A benchmark that runs for a
/// fixed time uses no less energy when it gets faster, so its power is divided by its rate.
std::optional<Metric> energy_for_same_work(const Summary& run, std::string_view headline);

}  // namespace wattmark
