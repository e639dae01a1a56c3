#include "os/shared_memory.hpp"

#include <sys/mman.h>

#include <cerrno>

#include "model/error.hpp"
#include "os/descriptor.hpp"

namespace wattmark {

SharedBytes::SharedBytes(size_t size)
    : data_(static_cast<char*>(mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                    MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
      size_(size) {
  if (data_ == MAP_FAILED) throw Error("cannot get shared memory: {}", describe_errno(errno));
}

SharedBytes::~SharedBytes() {
  munmap(data_, size_);
}

}  // namespace wattmark
