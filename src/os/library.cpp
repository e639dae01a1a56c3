#include "os/library.hpp"

#include <dlfcn.h>

namespace wattmark {

Library::Library(const char* name) : handle_(dlopen(name, RTLD_LAZY | RTLD_LOCAL)) {
  if (handle_ != nullptr) return;
  const char* reason = dlerror();
  failure_ = reason != nullptr ? reason : "unknown reason";
}

void* Library::address_of(const char* name) const {
  return handle_ != nullptr ? dlsym(handle_, name) : nullptr;
}

}  // namespace wattmark
