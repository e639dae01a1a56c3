#include "os/spool.hpp"

#include <sys/eventfd.h>

#include <algorithm>
#include <cerrno>

#include "model/error.hpp"

namespace wattmark {

Spool::Spool(size_t capacity) : ring_(capacity), bell_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!bell_) throw Error("cannot make a queue between processes: {}", describe_errno(errno));
}

void Spool::push(std::string_view bytes) {
  uint64_t position = pushed();
  // Starting again at the front leaves the rest of the ring's pages unused.
  if (removed() == position) state_->first = position;
  state_->pushing.exchange(position + bytes.size());
  while (!bytes.empty()) {
    const size_t offset = offset_of(position);
    const size_t count = bytes.copy(ring_.data() + offset, capacity() - offset);
    bytes.remove_prefix(count);
    position += count;
  }
  state_->pushed = position;
  eventfd_write(bell_.get(), 1);
}

Spool::Part Spool::peek(std::span<char> buffer) const {
  const uint64_t end = pushed();
  const uint64_t begin = std::max(removed(), oldest_kept(end));
  const size_t size = std::min<uint64_t>(end - begin, buffer.size());
  const size_t offset = offset_of(begin);
  const size_t before_wrap = std::min(size, capacity() - offset);
  std::copy_n(ring_.data() + offset, before_wrap, buffer.data());
  std::copy_n(ring_.data(), size - before_wrap, buffer.data() + before_wrap);
  // The sender may have overwritten some of them meanwhile. Adding 0 orders this after the copy.
  const uint64_t intact =
      std::clamp(oldest_kept(state_->pushing.fetch_add(0)), begin, begin + size);
  return {intact - removed(), std::string_view(buffer.data(), size).substr(intact - begin)};
}

void Spool::remove(const Part& part) {
  state_->removed += part.lost + part.bytes.size();
  if (removed() != pushed()) return;
  eventfd_t ignored = 0;
  eventfd_read(bell_.get(), &ignored);
  if (removed() != pushed()) eventfd_write(bell_.get(), 1);
}

size_t Spool::room() const {
  return capacity() - std::min<uint64_t>(pushed() - removed(), capacity());
}

void Spool::reset() {
  new (&*state_) State();
  remove({});
}

}  // namespace wattmark
