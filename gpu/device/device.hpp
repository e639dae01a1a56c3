// One interface over CUDA and OpenCL. Every call throws if the device refuses or fails.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/error.hpp"
#include "model/hardware.hpp"
#include "model/metric.hpp"
#include "model/units.hpp"

namespace wattmark::gpu {

/// The device or its libraries cannot do this, which is a reason to skip and not a fault.
class Unsupported : public Error {
 public:
  using Error::Error;
};

struct DeviceFacts {
  std::string name;
  std::string uuid;   ///< Of the whole card, as NVML spells it.
  std::string slice;  ///< "MIG-" and its own UUID, if this is a MIG slice.
  std::string pci_address;
  std::string backend;
  bool is_cpu = false;
  bool is_nvidia = false;
  bool has_fp64 = true;
  int capability = 0;  ///< 90 for 9.0. CUDA only.
  unsigned units = 1;
  unsigned threads_per_unit = 2048;  ///< That it holds at once. OpenCL does not say.
  unsigned float_width = 1;          ///< Of a CPU's vectors.
  size_t memory = 0;
  size_t largest_buffer = 0;
  size_t local_memory = 0;
  size_t cache = 0;
  std::optional<double> memory_bandwidth;  ///< In theory, in B/s.

  /// What tells it from the machine's other devices. Empty if its driver gives nothing that does.
  const std::string& id() const {
    if (!slice.empty()) return slice;
    return uuid.empty() ? pci_address : uuid;
  }
};

inline std::string id_or_position(const DeviceFacts& facts, size_t position) {
  return facts.id().empty() ? std::to_string(position) : facts.id();
}

struct Buffer {
  virtual ~Buffer() = default;
  size_t size = 0;
};
using Memory = std::unique_ptr<Buffer>;

/// Page-locked memory of the host.
using Pinned = std::shared_ptr<void>;

using Argument = std::variant<const Buffer*, uint32_t, float>;
using Extent = std::array<unsigned, 2>;

class Program {
 public:
  virtual ~Program() = default;
  /// Only queues it.
  virtual void launch(const char* kernel, Extent groups, Extent items,
                      const std::vector<Argument>& arguments) = 0;
};

/// In the order of kPrecisionNames.
enum class Precision { fp64, fp32, tf32, fp16, bf16, fp8, int8 };

/// A vendor's C = A B of one size, with A stored by rows, B by columns and C by rows.
class VendorGemm {
 public:
  virtual ~VendorGemm() = default;
  virtual size_t candidates() const = 0;
  virtual bool uses_tensor_cores(size_t candidate) const = 0;
  virtual void launch(size_t candidate, const Buffer& c, const Buffer& a, const Buffer& b) = 0;
};

/// While it lasts, one GPU copies straight to another. Without NVSwitch, a card can have only eight
/// peers at a time.
struct PeerAccess {
  virtual ~PeerAccess() = default;
};

class Device {
 public:
  virtual ~Device() = default;

  virtual size_t free_memory() = 0;
  virtual Memory allocate(size_t bytes) = 0;
  virtual Pinned allocate_pinned(size_t bytes) = 0;
  virtual std::unique_ptr<Program> build(const std::string& source) = 0;

  /// These wait.
  virtual void write(const Buffer& to, size_t offset, const void* from, size_t bytes) = 0;
  virtual void read(void* to, const Buffer& from, size_t offset, size_t bytes) = 0;

  /// These only queue, and the two directions can overlap. For use inside `time`.
  virtual void start_upload(const Buffer& to, const void* from) = 0;
  virtual void start_download(void* to, const Buffer& from) = 0;

  /// Waits for what `queue` queues, and gives its time by the device's own events.
  virtual Seconds time(const std::function<void()>& queue) = 0;
  /// For use inside `time`, which leaves out the time of the kernels that `queue` queues.
  virtual void untimed(const std::function<void()>& queue) = 0;

  /// Null if copies to the other must go through the host.
  virtual std::unique_ptr<PeerAccess> connect_to(Device& /*other*/) {
    throw Unsupported("copies between GPUs need CUDA");
  }
  virtual void start_copy(Device& /*other*/, const Buffer& /*theirs*/, const Buffer& /*ours*/) {}

  virtual std::unique_ptr<VendorGemm> vendor_gemm(Precision /*precision*/, unsigned /*order*/) {
    throw Unsupported("it needs cuBLASLt, and so CUDA");
  }
  /// Empty if there is a library for `vendor_gemm`.
  virtual std::string why_no_vendor_gemm() { return "it needs cuBLASLt, and so CUDA"; }

  DeviceFacts facts;
};

using Devices = std::vector<std::unique_ptr<Device>>;

/// One of the files in kernels/, after the definitions and the prelude.
std::string kernel_source(std::string_view file, const Named<std::string>& definitions);

}  // namespace wattmark::gpu
