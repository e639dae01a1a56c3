// A sandbox for wattmark-gpu, on PoCL or on the stand-in CUDA of fakes/cuda.cpp.
#pragma once

#include "support/sandbox.hpp"

namespace wattmark::test {

class GpuSandbox : public Sandbox {
 protected:
  GpuSandbox();

  /// `libraries` are those that are installed beside the driver.
  void use_cuda(const std::string& settings, const std::vector<std::string>& libraries = {
                                                 "libnvrtc.so.12", "libcublasLt.so.12"});

  /// wattmark-gpu with these words, which must end with that status, read as a run.
  Result gpu(const std::string& words, int status = 0);

  /// Each benchmark's words, at sizes that are no multiple of a tile or a vector.
  static std::vector<std::string> small_benchmarks();
};

}  // namespace wattmark::test
