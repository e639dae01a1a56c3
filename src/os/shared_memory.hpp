// Memory that this process shares with those that it forks afterwards.
#pragma once

#include <cstddef>
#include <new>
#include <type_traits>

namespace wattmark {

/// It starts as zeros, and a page costs nothing until it is used.
class SharedBytes {
 public:
  /// Throws if there is no memory.
  explicit SharedBytes(size_t size);
  SharedBytes(const SharedBytes&) = delete;
  SharedBytes& operator=(const SharedBytes&) = delete;
  ~SharedBytes();

  char* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  char* data_;
  size_t size_;
};

/// One value. It must not point to memory of its own, as a string does.
template <class T>
class Shared {
 public:
  static_assert(std::is_trivially_destructible_v<T>);

  T& operator*() const { return *value_; }
  T* operator->() const { return value_; }

 private:
  SharedBytes bytes_{sizeof(T)};
  T* value_ = new (bytes_.data()) T;
};

}  // namespace wattmark
