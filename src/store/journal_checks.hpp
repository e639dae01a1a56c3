// Finds damage that leaves every line of a journal well formed: lines that come twice, as after a
// copy that was resumed or appended, and events that are missing.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "model/event.hpp"
#include "model/reading.hpp"

namespace wattmark {

class RepeatedRows {
 public:
  /// Whether the row has come before. A live sampler's rows are a little out of order at times, but
  /// never alike. An imported log can have two that are alike at one moment.
  bool is_repeat(std::string_view line, const Reading& row, bool is_imported);

 private:
  struct Device {
    Seconds latest{-1e18};
    bool is_repeating = false;  ///< Until its rows pass `latest` again.
  };

  std::map<int, Device> devices_;
  std::vector<size_t> recent_hashes_;  ///< Each new one may take the place of an older one.
  std::optional<size_t> first_hash_;
};

/// For events.jsonl, in which trials start and end by turns.
class EventOrder {
 public:
  enum class Finding {
    fine,
    repeat,
    first_start_is_lost,  ///< The event is sound, once the first trial has been started.
    trial_is_lost,        ///< A start or an end is missing, so figures leave something out.
  };

  Finding check(const Event& event);

 private:
  std::optional<Seconds> last_start_;
  std::optional<Seconds> last_end_;
  Seconds latest_;
  bool is_in_trial_ = false;
  bool is_repeating_ = false;
};

}  // namespace wattmark
