#pragma once

#include <string>

namespace wattmark {

/// A shared library loaded at run time. It is never unloaded, because drivers start threads.
class Library {
 public:
  explicit Library(const char* name);

  explicit operator bool() const { return handle_ != nullptr; }
  /// The loader's reason for not loading it.
  const std::string& failure() const { return failure_; }

  /// Leaves `function` null if the library lacks the symbol.
  template <class Function>
  void resolve(const char* name, Function*& function) const {
    function = reinterpret_cast<Function*>(address_of(name));
  }

 private:
  void* address_of(const char* name) const;

  void* handle_;
  std::string failure_;
};

}  // namespace wattmark
