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

  /// Calls wattmark-gpu, expects that exit status, and returns its output as `show` reads it.
  Result gpu(const std::string& arguments, int status = 0);

  /// Arguments for each benchmark, at sizes that are no multiple of a tile or a vector.
  static std::vector<std::string> small_benchmarks();
};

class CudaSandbox : public GpuSandbox {
 protected:
  static inline const std::string kFirst = "GPU-8932f930-0000-4000-8000-000000000000";
  static inline const std::string kSecond = "GPU-8932f931-0000-4000-8000-000000000001";

  /// Runs one benchmark with `wattmark bench`. `sensors` are the stand-in NVML's settings.
  Result bench(const std::string& name, const std::string& arguments, const std::string& sensors,
               int status = 0);
  /// Expects wattmark-gpu to fail and to report no speed, and returns its message.
  std::string failure_of(const std::string& settings, const std::string& arguments);

  /// The lines of the stand-in's log that have this prefix. It needs the setting log=calls.
  std::vector<std::string> calls(std::string_view prefix) const;

  /// How much the stand-in has copied to the host, according to that log.
  double bytes_downloaded() const;

  std::string printed;  ///< By the last `bench`.
};

}  // namespace wattmark::test
