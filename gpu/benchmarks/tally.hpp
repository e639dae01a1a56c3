// Checks that run on the device count there too, so that many can be queued and read back at once.
//
// Each check has a slot of two 32-bit counters: the values that were wrong, and those that it saw,
// which shows that it ran. One pair for all checks could wrap round to look right. The counters are
// never cleared, since a device that had stopped working would leave the last good counts in place.
#pragma once

#include "device/device.hpp"

namespace wattmark::gpu {

class Tally {
 public:
  /// The most checks between two calls of `collect`.
  static constexpr size_t kSlots = 256;
  /// A check's groups each have kItems items, and take kSpan values.
  static constexpr unsigned kItems = 256;
  static constexpr unsigned kSpan = 4096;

  explicit Tally(Device& device);

  /// ITEMS and SPAN, for a file of kernels that has a check.
  static Named<std::string> definitions();

  /// Only queues it. After `arguments`, the kernel takes the count, the tally and its slot.
  void queue_check(Program& program, const char* kernel, uint32_t count,
                   std::vector<Argument> arguments);

  /// Waits for the queued checks, and gives how many values were wrong. Throws if one did not run.
  uint64_t collect();

 private:
  struct Slot {
    uint32_t wrong = 0;
    uint32_t seen = 0;
  };

  Device& device_;
  Memory counters_;
  std::array<Slot, kSlots> last_read_{};
  std::vector<uint32_t> queued_counts_;
};

}  // namespace wattmark::gpu
