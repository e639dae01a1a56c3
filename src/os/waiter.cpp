#include "os/waiter.hpp"

#include <sys/epoll.h>

#include <algorithm>
#include <cerrno>
#include <cmath>

#include "model/error.hpp"

namespace wattmark {

Waiter::Waiter(std::initializer_list<int> descriptors) : set_(epoll_create1(EPOLL_CLOEXEC)) {
  for (const int descriptor : descriptors) add(descriptor);
}

void Waiter::add(int descriptor) {
  epoll_event wanted{.events = EPOLLIN};
  if (epoll_ctl(set_.get(), EPOLL_CTL_ADD, descriptor, &wanted) != 0)
    throw Error("cannot watch a descriptor: {}", describe_errno(errno));
}

void Waiter::remove(int descriptor) {
  epoll_ctl(set_.get(), EPOLL_CTL_DEL, descriptor, nullptr);
}

bool Waiter::wait(Seconds timeout) {
  epoll_event ready{};
  const double milliseconds = std::clamp(std::ceil(timeout.value * 1e3), 0.0, 1e9);
  return epoll_wait(set_.get(), &ready, 1, static_cast<int>(milliseconds)) > 0;
}

}  // namespace wattmark
