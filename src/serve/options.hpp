#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/units.hpp"

namespace wattmark::serving {

inline constexpr int kMostStreams = 10000;
inline constexpr int kMostRequests = 1000000;
inline constexpr int kMostTokens = 1000000;

struct LoadOptions {
  std::string url;  ///< The server's root, with no slash at its end.
  std::string key;
  std::string model;
  bool is_chat = true;
  int concurrency = 0;  ///< Either this or `rate` is 0.
  double rate = 0;      ///< Requests a second.
  int requests = 0;
  int prompt_tokens = 0;
  int output_tokens = 0;
  bool ignores_eos = true;
  std::string prompts_file;
  uint32_t seed = 0;
  uint32_t first_prompt = 0;  ///< Those before it were sent by earlier trials.
  std::optional<Seconds> ttft_limit;
  std::optional<Seconds> tpot_limit;
  Seconds stall_timeout;
};

}  // namespace wattmark::serving
