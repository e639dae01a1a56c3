// A bounded queue of bytes from one process to another, in shared memory.
//
// Unlike a pipe, it never makes the sender wait, and it keeps its content if either side is killed.
// It uses only as much memory as the longest backlog that it has held.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

#include "os/descriptor.hpp"
#include "os/shared_memory.hpp"

namespace wattmark {

class Spool {
 public:
  /// Throws if it cannot be made.
  explicit Spool(size_t capacity);

  /// What does not fit takes the place of the oldest bytes.
  void push(std::string_view bytes);

  /// The oldest bytes that are waiting, and how many before them were overwritten.
  struct Part {
    uint64_t lost = 0;
    std::string_view bytes;
  };
  /// Copies into `buffer`, and leaves the bytes waiting until `remove` is called.
  Part peek(std::span<char> buffer) const;
  void remove(const Part& part);

  /// Readable while any bytes are waiting. Both processes must keep it open.
  int descriptor() const { return bell_.get(); }

  size_t capacity() const { return ring_.size(); }
  uint64_t pushed() const { return state_->pushed; }
  uint64_t removed() const { return state_->removed; }
  size_t room() const;

  /// Makes it as new. Neither side may be using it.
  void reset();

  /// For the receiver to tell the sender of an errno.
  std::atomic<int>& error() const { return state_->error; }
  /// Set when the sender has only its last bytes to send.
  std::atomic<bool>& is_closing() const { return state_->is_closing; }

 private:
  /// Positions count every byte that was ever pushed.
  struct State {
    std::atomic<uint64_t> pushing;  ///< The end of the bytes that are being copied in.
    std::atomic<uint64_t> pushed;
    std::atomic<uint64_t> removed;
    std::atomic<uint64_t> first;  ///< The position that is at the start of the ring.
    std::atomic<int> error;
    std::atomic<bool> is_closing;
  };

  size_t offset_of(uint64_t position) const { return (position - state_->first) % capacity(); }
  uint64_t oldest_kept(uint64_t end) const { return end > capacity() ? end - capacity() : 0; }

  Shared<State> state_;
  SharedBytes ring_;
  Descriptor bell_;
};

}  // namespace wattmark
