// What the ranks on a node say to their leader, and it to them. A message is a list of fields.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/strf.hpp"
#include "os/descriptor.hpp"
#include "text/words.hpp"

namespace wattmark::rank_message {

/// Then the rank, its --out, its options, and each of `kGpuVariables`: '=' and its value, or empty.
inline constexpr const char* kHello = "hello";
/// Then the exit code, the CPU time and the peak memory.
inline constexpr const char* kEnded = "ended";

inline constexpr const char* kAlone = "alone";
inline constexpr const char* kAloneElsewhere = "alone, and in another folder";
/// Then the name and the value of each variable that the command is to have.
inline constexpr const char* kStart = "start";
/// Then the signal, for all of the rank's processes, since the time has run out.
inline constexpr const char* kTimeout = "timeout";

inline constexpr std::array kGpuVariables{"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                                          "HIP_VISIBLE_DEVICES"};

/// srun starts a node's tasks within milliseconds, and a script around wattmark may add seconds.
inline constexpr Seconds kLongestWaitForRank{5};

inline bool send(const Descriptor& connection, const std::vector<std::string>& fields) {
  return send_message(connection, join(fields, std::string(1, '\0')));
}

/// Nothing if none waits, and no fields if the other end has gone.
inline std::optional<std::vector<std::string>> receive(const Descriptor& connection) {
  const std::optional<std::string> message = receive_message(connection);
  if (!message) return std::nullopt;
  if (message->empty()) return std::vector<std::string>();
  const std::vector<std::string_view> fields = split(*message, '\0');
  return std::vector<std::string>(fields.begin(), fields.end());
}

}  // namespace wattmark::rank_message
