// NVRTC and cuBLASLt, in a version that suits both the card and the driver.
#pragma once

#include "device/cuda_api.hpp"
#include "device/device.hpp"

namespace wattmark::gpu::cuda {

/// The major versions to try, best first. 13 has dropped everything before Turing.
std::vector<int> versions_for(int capability, int driver_version);

/// Machine code, which an older driver of the same major version also takes.
std::string compile(const Nvrtc& nvrtc, const std::string& source, int capability);

struct GemmSetting {
  const CublasLt& library;
  Device& device;
  std::function<Handle()> stream;  ///< Also makes the device current.
  std::function<void*(const Buffer&)> address_of;
};

std::unique_ptr<VendorGemm> make_gemm(GemmSetting setting, Precision precision, unsigned order);

}  // namespace wattmark::gpu::cuda
