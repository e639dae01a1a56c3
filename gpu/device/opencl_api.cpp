#include "device/opencl_api.hpp"

#include "model/error.hpp"
#include "os/library.hpp"

namespace wattmark::gpu {

OpenCl::OpenCl() {
  // A preloaded library, as Oclgrind's is, comes before the loader.
  const Library process(nullptr);
  const Library loader("libOpenCL.so.1");
  const auto resolve = [&](const char* name, auto& function) {
    process.resolve(name, function);
    if (function == nullptr) loader.resolve(name, function);
    if (function == nullptr) failure = "libOpenCL.so.1 is not installed";
  };
#define WATTMARK_RESOLVE(name) resolve(#name, name);
  WATTMARK_OPENCL_FUNCTIONS(WATTMARK_RESOLVE)
#undef WATTMARK_RESOLVE
}

const OpenCl& opencl() {
  static const OpenCl api;
  return api;
}

void check_opencl(cl_int code, const char* doing) {
  if (code == CL_SUCCESS) return;
  const bool lacks_memory = code == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                            code == CL_OUT_OF_HOST_MEMORY || code == CL_INVALID_BUFFER_SIZE;
  throw Error("{} failed: {}OpenCL error {}", doing, lacks_memory ? "out of memory, " : "", code);
}

}  // namespace wattmark::gpu
