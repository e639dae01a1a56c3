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

class CudaSandbox : public GpuSandbox {
 protected:
  static inline const std::string kFirst = "GPU-8932f930-0000-4000-8000-000000000000";
  static inline const std::string kSecond = "GPU-8932f931-0000-4000-8000-000000000001";

  /// One benchmark through `bench`, with those settings of the stand-in NVML.
  Result bench(const std::string& name, const std::string& arguments, const std::string& sensors,
               int status = 0);
  /// The message of a wattmark-gpu that must fail, and give no speed.
  std::string failure_of(const std::string& settings, const std::string& arguments);

  /// The lines that start so, of the stand-in's log. It needs the setting log=calls.
  std::vector<std::string> calls(std::string_view start) const;

  /// What the stand-in has copied to the host, by the same log.
  double bytes_downloaded() const;

  std::string printed;  ///< By the last `bench`.
};

}  // namespace wattmark::test
