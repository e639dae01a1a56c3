// Sends one trial's requests, at a fixed concurrency or at a Poisson rate, and times the replies.
//
// The steady part begins when the first reply ends, and ends with the first reply that ends once
// every request has been sent. Equal requests go through a server in waves, and these two instants
// are at the same point of a wave. So the part holds reading of prompts and generation in their
// true proportions.
#pragma once

#include <functional>
#include <vector>

#include "serve/options.hpp"
#include "serve/prompts.hpp"
#include "serve/reply.hpp"

namespace wattmark::serving {

/// Times are on the boot clock.
struct Request {
  Seconds due;
  int asked_tokens = 0;
  double steady_share = 0;  ///< Of its chunks.
  Reply reply;
};

struct Load {
  std::vector<Request> requests;  ///< Fewer than planned if the first ones all failed.
  Seconds began;
  Seconds ended;
  Seconds steady_began;
  Seconds steady_time;
  bool has_steady_part = true;  ///< If not, the whole load stands for it.
  int repeated_prompts = 0;
  double client_busy = 0;  ///< The share of the time that the client ran, or waited for a CPU.
  Seconds client_delay;    ///< The longest that it was late for something.
};

/// Is told, with the time, when the steady part begins (true) and when it ends.
using SteadyCallback = std::function<void(bool, Seconds)>;

Load run_load(const LoadOptions& options, const Prompts& prompts, const SteadyCallback& on_steady);

/// When each request is due, from 0. The gaps are exponential, and scaled so that their mean is
/// exactly that of the rate.
std::vector<Seconds> poisson_arrivals(const LoadOptions& options);

/// For every request to the server.
std::vector<std::string> headers_for(const LoadOptions& options);

/// The server's own words as one short line, without the key, which a server may quote.
std::string safe_to_show(std::string_view text, const LoadOptions& options);

}  // namespace wattmark::serving
