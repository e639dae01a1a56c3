// What a sampler process does, and the messages between it and the supervisor.
//
// A request is a letter, an Occasion's or one of those below, followed by a number if it wants an
// answer. Each reply is one of the letters below and a text. After one run the sampler waits to be
// given another, until its socket is closed.
#pragma once

#include <functional>
#include <memory>

#include "sampling/probe.hpp"

namespace wattmark {

inline constexpr char kReplyReady = 'r';
inline constexpr char kReplyNoDevices = 'n';  ///< Its part in the run is then over.
inline constexpr char kReplyRefused = 'x';    ///< With the reason. The sampler then exits.
inline constexpr char kReplyDone = 'k';       ///< With the request's number.
inline constexpr char kRequestFinish = 'q';

/// The request that begins a further run. It keeps the first one's GPUs and sysfs.
std::string request_to_begin(const ProbeContext& context);

using MakeProbe = std::function<std::unique_ptr<Probe>(const ProbeContext&, SamplerState&)>;

/// Returns when the socket is closed. If that is during a run, it takes a last reading first.
void run_sampler(const MakeProbe& make_probe, ProbeContext context, const Descriptor& socket,
                 SamplerState& state);

}  // namespace wattmark
