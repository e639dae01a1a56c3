#include <map>

#include "device/backends.hpp"
#include "device/opencl_api.hpp"
#include "text/words.hpp"

namespace wattmark::gpu {
namespace {

// From the extensions cl_khr_device_uuid, cl_khr_pci_bus_info, cl_nv_device_attribute_query and
// cl_amd_device_attribute_query.
constexpr cl_device_info kUuid = 0x106A;
constexpr cl_device_info kPciPlace = 0x410F;
constexpr cl_device_info kNvidiaBus = 0x4008;
constexpr cl_device_info kNvidiaSlot = 0x4009;
constexpr cl_device_info kNvidiaDomain = 0x400A;
constexpr cl_device_info kAmdTopology = 0x4037;
constexpr cl_uint kNvidia = 0x10DE;

template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// Calls make(&code), and releases the result in the end.
template <class Handle, class Make>
Owned<Handle> own(cl_int (*release)(Handle), const char* doing, Make make) {
  cl_int code = CL_SUCCESS;
  const auto handle = make(&code);
  check_opencl(code, doing);
  return {handle, release};
}

template <class T>
T info(cl_device_id device, cl_device_info what) {
  T value{};
  opencl().clGetDeviceInfo(device, what, sizeof value, &value, nullptr);
  return value;
}

std::string pci_address_of(cl_device_id device, std::string_view extensions) {
  std::array<cl_uint, 4> place{};
  if (contains(extensions, "cl_khr_pci_bus_info")) {
    place = info<decltype(place)>(device, kPciPlace);
  } else if (contains(extensions, "cl_nv_device_attribute_query")) {
    const auto slot = info<cl_uint>(device, kNvidiaSlot);
    place = {info<cl_uint>(device, kNvidiaDomain), info<cl_uint>(device, kNvidiaBus), slot >> 3,
             slot & 7};
  } else if (contains(extensions, "cl_amd_device_attribute_query")) {
    const auto topology = info<std::array<unsigned char, 24>>(device, kAmdTopology);
    place = {0, topology[21], topology[22], topology[23]};
  } else {
    return "";
  }
  return strf("{:04x}:{:02x}:{:02x}.{:x}", place[0], place[1], place[2], place[3]);
}

DeviceFacts facts_of(cl_device_id device) {
  const std::string extensions = info<std::array<char, 16384>>(device, CL_DEVICE_EXTENSIONS).data();
  DeviceFacts facts{
      .name = std::string(trim(info<std::array<char, 1024>>(device, CL_DEVICE_NAME).data())),
      .pci_address = pci_address_of(device, extensions),
      .backend = "opencl",
      .is_cpu = (info<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0,
      .is_nvidia = info<cl_uint>(device, CL_DEVICE_VENDOR_ID) == kNvidia,
      .has_fp64 = contains(extensions, "cl_khr_fp64"),
      .units = std::max(info<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS), 1U),
      .float_width =
          std::clamp(info<cl_uint>(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT), 1U, 16U),
      .memory = info<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
      .largest_buffer = info<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
      .local_memory = info<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE),
      .cache = info<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE)};
  if (facts.is_nvidia && contains(extensions, "cl_khr_device_uuid"))
    facts.uuid = uuid_text("GPU", info<std::array<unsigned char, 16>>(device, kUuid).data());
  return facts;
}

struct OpenClBuffer : Buffer {
  Owned<cl_mem> memory;
};

cl_mem handle_of(const Buffer& buffer) {
  return static_cast<const OpenClBuffer&>(buffer).memory.get();
}

class OpenClDevice : public Device {
 public:
  explicit OpenClDevice(cl_device_id id) : id_(id) { facts = facts_of(id); }

  // OpenCL does not say what is free, and a driver keeps some for itself.
  size_t free_memory() override { return facts.memory / 10 * 9; }

  Memory allocate(size_t bytes) override {
    auto buffer = std::make_unique<OpenClBuffer>();
    buffer->size = bytes;
    buffer->memory = create_buffer(CL_MEM_READ_WRITE, bytes);
    return buffer;
  }

  Pinned allocate_pinned(size_t bytes) override {
    const Owned<cl_mem> memory = create_buffer(CL_MEM_ALLOC_HOST_PTR, bytes);
    cl_int code = CL_SUCCESS;
    void* mapped =
        api_.clEnqueueMapBuffer(queue(), memory.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                bytes, 0, nullptr, nullptr, &code);
    check_opencl(code, "pinning memory");
    return {mapped, [memory, owner = queues_[0]](void* address) {
              opencl().clEnqueueUnmapMemObject(owner.get(), memory.get(), address, 0, nullptr,
                                               nullptr);
              opencl().clFinish(owner.get());
            }};
  }

  std::unique_ptr<Program> build(const std::string& source) override;

  void write(const Buffer& to, size_t offset, const void* from, size_t bytes) override {
    check_opencl(api_.clEnqueueWriteBuffer(queue(), handle_of(to), CL_TRUE, offset, bytes, from, 0,
                                           nullptr, nullptr),
                 "a copy to the device");
  }
  void read(void* to, const Buffer& from, size_t offset, size_t bytes) override {
    check_opencl(api_.clEnqueueReadBuffer(queue(), handle_of(from), CL_TRUE, offset, bytes, to, 0,
                                          nullptr, nullptr),
                 "a copy from the device");
  }
  void start_upload(const Buffer& to, const void* from) override {
    enqueue("a copy to the device", [&](cl_event* event) {
      return api_.clEnqueueWriteBuffer(queue(), handle_of(to), CL_FALSE, 0, to.size, from, 0,
                                       nullptr, event);
    });
  }
  void start_download(void* to, const Buffer& from) override {
    enqueue("a copy from the device", [&](cl_event* event) {
      return api_.clEnqueueReadBuffer(queue(1), handle_of(from), CL_FALSE, 0, from.size, to, 0,
                                      nullptr, event);
    });
  }

  Seconds time(const std::function<void()>& work) override {
    check_opencl(api_.clFinish(queue()), "waiting for the device");
    events_.emplace();
    work();
    const std::vector<Queued> events = *std::exchange(events_, std::nullopt);
    for (const auto& each : queues_) api_.clFlush(each.get());
    for (const auto& each : queues_)
      check_opencl(api_.clFinish(each.get()), "waiting for the device");
    cl_ulong first = CL_ULONG_MAX;
    cl_ulong last = 0;
    cl_ulong left_out = 0;
    for (const Queued& queued : events) {
      cl_event event = queued.event.get();
      check_opencl(api_.clWaitForEvents(1, &event), "the device's work");
      const cl_ulong begin = time_stamp(event, CL_PROFILING_COMMAND_START);
      const cl_ulong end = std::max(begin, time_stamp(event, CL_PROFILING_COMMAND_END));
      first = std::min(first, begin);
      last = std::max(last, end);
      if (!queued.is_timed) left_out += end - begin;
    }
    if (events.empty() || last - first < left_out) return Seconds(0);
    return Seconds(static_cast<double>(last - first - left_out) * 1e-9);
  }

  void untimed(const std::function<void()>& work) override {
    const size_t before = events_.value().size();
    work();
    for (size_t i = before; i < events_->size(); ++i) (*events_)[i].is_timed = false;
  }

  cl_command_queue queue(size_t which = 0) {
    if (!context_) {
      context_ = own(api_.clReleaseContext, "opening the device", [&](cl_int* code) {
        return api_.clCreateContext(nullptr, 1, &id_, nullptr, nullptr, code);
      });
      for (auto& each : queues_) {
        each = own(api_.clReleaseCommandQueue, "opening the device", [&](cl_int* code) {
          return api_.clCreateCommandQueue(context_.get(), id_, CL_QUEUE_PROFILING_ENABLE, code);
        });
      }
    }
    return queues_.at(which).get();
  }

  template <class Command>
  void enqueue(const char* doing, Command command) {
    cl_event event = nullptr;
    check_opencl(command(events_ ? &event : nullptr), doing);
    if (events_) events_->push_back({{event, api_.clReleaseEvent}});
  }

 private:
  struct Queued {
    Owned<cl_event> event;
    bool is_timed = true;
  };

  cl_ulong time_stamp(cl_event event, cl_profiling_info when) const {
    cl_ulong stamp = 0;
    check_opencl(api_.clGetEventProfilingInfo(event, when, sizeof stamp, &stamp, nullptr),
                 "timing");
    return stamp;
  }

  Owned<cl_mem> create_buffer(cl_mem_flags flags, size_t bytes) {
    queue();
    return own(api_.clReleaseMemObject, "allocating memory", [&](cl_int* code) {
      return api_.clCreateBuffer(context_.get(), flags, bytes, nullptr, code);
    });
  }

  const OpenCl& api_ = opencl();
  cl_device_id id_;
  Owned<cl_context> context_;
  std::array<Owned<cl_command_queue>, 2> queues_;
  std::optional<std::vector<Queued>> events_;  ///< While something is timed.
};

class OpenClProgram : public Program {
 public:
  OpenClProgram(OpenClDevice& device, Owned<cl_program> program)
      : device_(device), program_(std::move(program)) {}

  void launch(const char* name, Extent groups, Extent items,
              const std::vector<Argument>& arguments) override {
    const OpenCl& api = opencl();
    Owned<cl_kernel>& kernel = kernels_[name];
    if (!kernel) {
      kernel = own(api.clReleaseKernel, "finding a kernel",
                   [&](cl_int* code) { return api.clCreateKernel(program_.get(), name, code); });
    }
    for (cl_uint i = 0; i < arguments.size(); ++i) {
      const auto set = [&](auto value) {
        if constexpr (std::is_pointer_v<decltype(value)>) {
          cl_mem memory = handle_of(*value);
          return api.clSetKernelArg(kernel.get(), i, sizeof memory, &memory);
        } else {
          return api.clSetKernelArg(kernel.get(), i, sizeof value, &value);
        }
      };
      check_opencl(std::visit(set, arguments[i]), "passing an argument");
    }
    const std::array<size_t, 2> local{items[0], items[1]};
    const std::array<size_t, 2> global{local[0] * groups[0], local[1] * groups[1]};
    device_.enqueue("a kernel's launch", [&](cl_event* event) {
      return api.clEnqueueNDRangeKernel(device_.queue(), kernel.get(), 2, nullptr, global.data(),
                                        local.data(), 0, nullptr, event);
    });
  }

 private:
  OpenClDevice& device_;
  Owned<cl_program> program_;
  std::map<std::string, Owned<cl_kernel>> kernels_;
};

std::unique_ptr<Program> OpenClDevice::build(const std::string& source) {
  queue();
  const char* text = source.c_str();
  Owned<cl_program> program = own(api_.clReleaseProgram, "compiling", [&](cl_int* code) {
    return api_.clCreateProgramWithSource(context_.get(), 1, &text, nullptr, code);
  });
  if (api_.clBuildProgram(program.get(), 1, &id_, "-w", nullptr, nullptr) != CL_SUCCESS) {
    std::vector<char> log(size_t{1} << 20);
    api_.clGetProgramBuildInfo(program.get(), id_, CL_PROGRAM_BUILD_LOG, log.size() - 1, log.data(),
                               nullptr);
    throw Error("a kernel did not compile: {}", trim(log.data()).substr(0, 500));
  }
  return std::make_unique<OpenClProgram>(*this, std::move(program));
}

}  // namespace

Backend open_opencl() {
  constexpr cl_uint kMost = 64;
  constexpr const char* kRemedy = "Install the OpenCL driver of the card's maker";
  const OpenCl& api = opencl();
  if (!api.failure.empty()) return {.obstacle = Obstacle{api.failure, kRemedy}};
  std::array<cl_platform_id, kMost> platforms{};
  cl_uint count = 0;
  if (api.clGetPlatformIDs(kMost, platforms.data(), &count) != CL_SUCCESS || count == 0)
    return {.obstacle = Obstacle{"/etc/OpenCL/vendors names no working driver", kRemedy}};
  Backend backend;
  for (cl_uint platform = 0; platform < std::min(count, kMost); ++platform) {
    std::array<cl_device_id, kMost> ids{};
    cl_uint found = 0;
    if (api.clGetDeviceIDs(platforms.at(platform), CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU, kMost,
                           ids.data(), &found) != CL_SUCCESS)
      continue;
    for (cl_uint i = 0; i < std::min(found, kMost); ++i)
      backend.devices.push_back(std::make_unique<OpenClDevice>(ids.at(i)));
  }
  return backend;
}

}  // namespace wattmark::gpu
