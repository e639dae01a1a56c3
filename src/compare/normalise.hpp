// A run's figures per watt, per joule, per GPU, per unit of work, or as a share of the peak.
#pragma once

#include <optional>

#include "model/comparison.hpp"

namespace wattmark {

/// Energy, carbon, power and money: what a job takes, apart from time.
bool is_cost(const Metric& metric);

/// Whether the basis changes this metric. `is_speed` is true of the headline's and the workload's.
bool is_changed_by(Basis basis, std::string_view name, const Metric& metric, bool is_speed);

/// Trial by trial. A figure that is better higher is divided, and a time multiplied. Nothing if the
/// run lacks what that takes.
std::optional<Metric> normalised(const Summary& run, std::string_view name, Basis basis);

/// What `normalised` takes, for a message.
std::string_view needs_of(Basis basis);

/// Whether its trials are known to do a set amount of work, or nothing better than their energy is.
bool is_fixed_work(const Summary& run, std::string_view headline);

/// The energy that each trial would take for a fixed amount of work. A benchmark that runs for a
/// fixed time uses no less energy when it gets faster, so its power is divided by its rate.
std::optional<Metric> energy_for_same_work(const Summary& run, std::string_view headline);

}  // namespace wattmark
