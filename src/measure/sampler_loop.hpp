// What a sampler process does, and the messages between it and the supervisor.
//
// A request is an Occasion's letter, followed by a number if it wants an answer. Each reply is one
// of the letters below and a text.
#pragma once

#include <functional>
#include <memory>

#include "measure/probe.hpp"

namespace wattmark {

inline constexpr char kReplyReady = 'r';
inline constexpr char kReplyNoDevices = 'n';  ///< The sampler then exits.
inline constexpr char kReplyRefused = 'x';    ///< With the reason. The sampler then exits.
inline constexpr char kReplyDone = 'k';       ///< With the request's number.
inline constexpr char kRequestStop = 'q';

using MakeProbe = std::function<std::unique_ptr<Probe>(const SamplerState&)>;

/// Returns when told to stop, or after a last reading when the supervisor has gone.
void run_sampler(const MakeProbe& make_probe, const Descriptor& socket, SamplerState& state,
                 RunClock clock);

}  // namespace wattmark
