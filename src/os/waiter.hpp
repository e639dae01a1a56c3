#pragma once

#include <initializer_list>

#include "os/descriptor.hpp"

namespace wattmark {

/// Waits on the same descriptors again and again. poll(2) registers with each of them anew on every
/// call, which is a sixth of what a sampler's wake-up costs.
class Waiter {
 public:
  explicit Waiter(std::initializer_list<int> descriptors);

  void add(int descriptor);
  void remove(int descriptor);
  /// Readable when any of the set is.
  int descriptor() const { return set_.get(); }

  /// Returns whether any is readable. The time-out is rounded up to a millisecond.
  bool wait(Seconds timeout);

 private:
  Descriptor set_;
};

}  // namespace wattmark
