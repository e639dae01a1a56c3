#pragma once

#include "os/descriptor.hpp"

namespace wattmark {

/// A descriptor that turns readable after a time on the boot clock.
class Timer {
 public:
  Timer();

  /// Replaces any earlier time.
  void set(Seconds wait);
  /// True once for each time that has run out. Never blocks.
  bool has_expired();
  int descriptor() const { return timer_.get(); }

 private:
  Descriptor timer_;
};

}  // namespace wattmark
