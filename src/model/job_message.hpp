// What a job tells its wattmark: marks, and values of its own figures. docs/format.md describes
// it, since the Python package writes it too. It is all in this header for `wattmark-init`, which
// links no library.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

namespace wattmark {

inline constexpr size_t kLongestPhaseName = 200;

struct JobMessage {
  /// `mark` replaces the sender's phase, and `end` ends it. `enter` and `leave` come in pairs, and
  /// the phase that was in force before them then goes on. `abandon` is a `leave` after an error.
  std::string kind = "mark";
  std::string time;    ///< Seconds on the boot clock. Empty for the time of arrival.
  std::string rank;    ///< Empty unless the sender is one of a parallel job's processes.
  std::string detail;  ///< A phase's work as N:UNIT, or the value that is logged.
  std::string name;

  static constexpr char kSeparator = '\x1f';

  std::string encoded() const {
    std::string text;
    for (const std::string* field : {&kind, &time, &rank, &detail, &name})
      text += kSeparator + *field;
    return text;
  }

  /// A bare name is a mark. Nothing if fields are missing.
  static std::optional<JobMessage> decoded(std::string_view text) {
    JobMessage message;
    if (text.starts_with(kSeparator)) {
      for (std::string* field : {&message.kind, &message.time, &message.rank, &message.detail}) {
        const size_t end = text.find(kSeparator, 1);
        if (end == std::string_view::npos) return std::nullopt;
        *field = text.substr(1, std::min(end - 1, kLongestPhaseName));
        text.remove_prefix(end);
      }
      text.remove_prefix(1);
    }
    message.name = text.substr(0, kLongestPhaseName);
    return message;
  }
};

/// Such as "RANK=3", from the variable that torchrun, MPI or Slurm sets. Empty if there is none.
inline std::string own_rank() {
  for (const char* name : {"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    if (const char* value = std::getenv(name)) return name + ('=' + std::string(value));
  }
  return "";
}

}  // namespace wattmark
