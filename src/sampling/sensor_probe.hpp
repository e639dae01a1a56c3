// Samples the sensors that sensors/sources.hpp gives to one sampler.
#pragma once

#include <memory>

#include "sampling/job_tree.hpp"
#include "sampling/probe.hpp"

namespace wattmark {

/// The samplers that this machine needs besides the GPUs'. The CPU's is first.
std::vector<std::string> sensor_samplers(const ProbeContext& context);

std::unique_ptr<Probe> make_sensor_probe(const std::string& sampler, const ProbeContext& context,
                                         const SamplerState& state, const JobTree& job);

}  // namespace wattmark
