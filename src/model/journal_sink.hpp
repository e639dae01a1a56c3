#pragma once

#include "model/event.hpp"
#include "model/reading.hpp"

namespace wattmark {

/// The longest that a sampler keeps a reading before writing it.
inline constexpr Seconds kLongestHeldBack{4.5};

/// Takes the facts of a run. Each kind comes in order of time, and an event comes before the
/// readings that follow it in time.
class JournalSink {
 public:
  virtual ~JournalSink() = default;
  virtual void add_event(const Event& event) = 0;
  virtual void add_reading(std::string_view sampler, const Reading& reading) = 0;
};

}  // namespace wattmark
