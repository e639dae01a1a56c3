// Stands in for CUDA's driver and NVRTC, built against their real headers. "Compiling" passes the
// source on, and PoCL runs it, so the kernels really compute. A device's address is the host's.
//
// FAKE_CUDA holds its settings, as key=value with spaces between. Beside gpus, capability, driver,
// memory (MiB) and multiprocessors, they are:
//   fault   flip                one bit of a matrix product is wrong
//           nan                 one value of a matrix product is NaN
//           skip                matrix products are not computed
//           spoil               one bit is wrong in the output of the kernel that `kernel` names,
//                               or with kernel=upload in a copy to the device
//           seeds               every kernel has the same wrong random numbers
//           idle                every launch does nothing
//           launch, lost, oom   a launch fails, the device is lost, or memory runs out
//           crash               the process dies
//           silent              the card is listed, but gives no name
//           volta               the card has capability 7.0
//   after   how many products, or for oom how many allocations, succeed before the fault
//   on      the GPU that has the fault
//   word    which 32-bit word a flip, nan or spoil changes
//   with    "nan" makes a spoil write NaN
//   clock   "steps" makes events ignore real time: a product takes 1 ms, and any other kernel 5 ms
//   init    the error of cuInit
//   open    the error of opening a context
//   log     a file that gets a line for each call that tests count
//   keep    a folder for the sources that were compiled
//
// If CUDA_VISIBLE_DEVICES names MIG slices, those are the devices. A slice's card is the last digit
// of its UUID's first group.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <cuda.h>
#include <linux/mempolicy.h>
#include <nvrtc.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <sstream>
#include <thread>
#include <vector>

#include "fakes/cuda_faults.hpp"

struct CUctx_st {
  int card = 0;
  int products = 0;
  int allocations = 0;
  size_t used = 0;
  bool is_lost = false;
  std::chrono::steady_clock::time_point stepped_time;
  std::set<CUcontext> peers;  ///< The contexts whose memory it may access.
};
struct CUstream_st {
  CUcontext context;
};
struct CUevent_st {
  std::chrono::steady_clock::time_point time;
};
struct _nvrtcProgram {
  std::string source;
};

namespace {

struct Block {
  cl_mem memory;
  size_t size;
  CUcontext owner;
};

struct State {
  State() {
    cl_platform_id platform = nullptr;
    clGetPlatformIDs(1, &platform, nullptr);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr);
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, device, 0, nullptr);
  }
  cl_device_id device = nullptr;
  cl_context context;
  cl_command_queue queue;
  std::map<CUdeviceptr, Block> blocks;
  std::map<std::string, cl_program> programs;  ///< By source, as building is slow.
  std::array<CUctx_st, 16> contexts;
  std::recursive_mutex mutex;
};

State& state() {
  static State all;
  return all;
}

thread_local CUcontext current = nullptr;

/// A CUdevice is a position among these.
struct Listed {
  int card;
  std::string slice;
};

bool card_has_fault(const char* kind, int card) {
  return fake::setting("fault") == kind && card == fake::number("on", 0);
}

const std::vector<Listed>& listed() {
  static const std::vector<Listed> all = [] {
    std::vector<Listed> devices;
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    std::istringstream entries(visible != nullptr ? visible : "");
    for (std::string entry; std::getline(entries, entry, ',');) {
      if (entry.starts_with("MIG-")) devices.push_back({entry.at(11) - '0', entry});
    }
    if (!devices.empty()) return devices;
    // CUDA's order is not NVML's.
    for (int card = fake::number("gpus", 1) - 1; card >= 0; --card) devices.push_back({card, ""});
    return devices;
  }();
  return all;
}

int capability_of(CUdevice device) {
  return card_has_fault("volta", listed().at(device).card) ? 70 : fake::number("capability", 90);
}

size_t memory_size() {
  return static_cast<size_t>(fake::number("memory", 16)) << 20;
}

void* on_host(CUdeviceptr address) {
  return std::bit_cast<void*>(address);
}

bool has_fault(const char* kind, int count) {
  return card_has_fault(kind, current->card) && count >= fake::number("after", 0);
}

uint32_t& faulty_word(void* buffer) {
  return static_cast<uint32_t*>(buffer)[fake::number("word", 37)];
}

void spoil_if_asked(const std::string& kernel, CUdeviceptr output) {
  if (!has_fault("spoil", 0) || fake::setting("kernel") != kernel) return;
  uint32_t& word = faulty_word(on_host(output));
  word = fake::setting("with") == "nan" ? 0x7FC07FC0 : word ^ 1;
}

/// The real driver fails a call whose stream belongs to another context, too.
CUresult status_of(CUstream stream) {
  if (current == nullptr || stream == nullptr || stream->context != current)
    return CUDA_ERROR_INVALID_CONTEXT;
  return current->is_lost ? CUDA_ERROR_LAUNCH_FAILED : CUDA_SUCCESS;
}

bool is_allocated(CUdeviceptr address, size_t size, CUcontext owner) {
  const std::lock_guard lock(state().mutex);
  auto block = state().blocks.upper_bound(address);
  return block != state().blocks.begin() && (--block)->second.owner == owner &&
         address + size <= block->first + block->second.size;
}

CUresult copy(void* to, const void* from, size_t size, CUdeviceptr address, CUstream stream) {
  if (!is_allocated(address, size, current)) return CUDA_ERROR_INVALID_VALUE;
  if (!has_fault("idle", current->products)) std::memcpy(to, from, size);
  return status_of(stream);
}

/// The Programming Guide's limit without NVSwitch. A connection counts at both its ends.
bool has_most_peers(CUcontext context) {
  std::set<CUcontext> connected = context->peers;
  for (CUctx_st& other : state().contexts) {
    if (other.peers.contains(context)) connected.insert(&other);
  }
  return connected.size() >= 8;
}

/// The CPUs that this thread may use, and the memory that it prefers.
std::string placement() {
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  std::string text = "cpus";
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &cpus)) text += ' ' + std::to_string(cpu);
  }
  int policy = MPOL_DEFAULT;
  std::array<unsigned long, 16> nodes{};
  if (syscall(SYS_get_mempolicy, &policy, nodes.data(), 1024UL, nullptr, 0UL) != 0)
    return text + " node unknown";
  return text + " node " +
         (policy == MPOL_PREFERRED ? std::to_string(std::countr_zero(nodes[0])) : "any");
}

}  // namespace

namespace fake {

void log(const std::string& line) {
  static const std::string file = setting("log");
  if (!file.empty()) std::ofstream(file, std::ios::app) << line + '\n';
}

std::string setting(const std::string& key) {
  const char* all = std::getenv("FAKE_CUDA");
  std::istringstream words(all != nullptr ? all : "");
  std::string value;
  for (std::string word; words >> word;) {
    if (word.starts_with(key + '=')) value = word.substr(key.size() + 1);
  }
  return value;
}

int number(const std::string& key, int otherwise) {
  return setting(key).empty() ? otherwise : std::stoi(setting(key));
}

void spend(std::chrono::milliseconds time) {
  current->stepped_time += time;
  if (setting("clock") != "steps") std::this_thread::sleep_for(time);
}

bool make_product(CUstream stream, void* result, const std::function<void()>& multiply) {
  if (status_of(stream) != CUDA_SUCCESS) return false;
  const int before = current->products++;
  if (has_fault("crash", before)) raise(SIGKILL);
  if (has_fault("lost", before)) current->is_lost = true;
  if (!has_fault("skip", before) && !has_fault("idle", before)) multiply();
  log("product");
  current->stepped_time += std::chrono::milliseconds(1);
  if (has_fault("flip", before) && before == number("after", 0)) faulty_word(result) ^= 1;
  if (has_fault("nan", before) && (before == number("after", 0) || setting("after").empty()))
    faulty_word(result) = 0x7FC07FC0;
  return true;
}

}  // namespace fake

extern "C" {

CUresult cuInit(unsigned) {
  return static_cast<CUresult>(fake::number("init", 0));
}
CUresult cuDriverGetVersion(int* version) {
  return *version = fake::number("driver", 13000), CUDA_SUCCESS;
}
CUresult cuGetErrorString(CUresult code, const char** words) {
  *words = code == CUDA_ERROR_OUT_OF_MEMORY   ? "out of memory"
           : code == CUDA_ERROR_LAUNCH_FAILED ? "unspecified launch failure"
                                              : "refused";
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetCount(int* count) {
  return *count = static_cast<int>(listed().size()), CUDA_SUCCESS;
}
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return *device = ordinal, CUDA_SUCCESS;
}
CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  if (card_has_fault("silent", listed().at(device).card)) return CUDA_ERROR_UNKNOWN;
  return std::snprintf(name, size, "Stand-in GPU"), CUDA_SUCCESS;
}
CUresult cuDeviceGetPCIBusId(char* id, int size, CUdevice device) {
  return std::snprintf(id, size, "0000:%02X:00.0", listed().at(device).card + 1), CUDA_SUCCESS;
}
CUresult cuDeviceTotalMem_v2(size_t* bytes, CUdevice) {
  return *bytes = memory_size(), CUDA_SUCCESS;
}
CUresult cuDeviceCanAccessPeer(int* can, CUdevice, CUdevice) {
  return *can = 1, CUDA_SUCCESS;
}
CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned) {
  if (peer == current) return CUDA_ERROR_INVALID_CONTEXT;
  if (current->peers.contains(peer)) return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
  if (!peer->peers.contains(current) && (has_most_peers(current) || has_most_peers(peer)))
    return CUDA_ERROR_TOO_MANY_PEERS;
  return current->peers.insert(peer), CUDA_SUCCESS;
}
CUresult cuCtxDisablePeerAccess(CUcontext peer) {
  return current->peers.erase(peer) == 1 ? CUDA_SUCCESS : CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
}
CUresult cuCtxSetCurrent(CUcontext context) {
  return current = context, CUDA_SUCCESS;
}
CUresult cuMemAllocHost_v2(void** memory, size_t size) {
  fake::log("pin card " + std::to_string(current->card) + ' ' + placement());
  return *memory = std::malloc(size), CUDA_SUCCESS;
}
CUresult cuMemFreeHost(void* memory) {
  return std::free(memory), CUDA_SUCCESS;
}
CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return *stream = new CUstream_st{current}, CUDA_SUCCESS;
}
CUresult cuStreamSynchronize(CUstream stream) {
  fake::log("wait");
  return status_of(stream);
}
CUresult cuStreamWaitEvent(CUstream stream, CUevent, unsigned) {
  return status_of(stream);
}
CUresult cuEventCreate(CUevent* event, unsigned) {
  return *event = new CUevent_st, CUDA_SUCCESS;
}
CUresult cuEventRecord(CUevent event, CUstream stream) {
  const bool is_stepped = fake::setting("clock") == "steps";
  event->time = is_stepped ? current->stepped_time : std::chrono::steady_clock::now();
  return status_of(stream);
}
CUresult cuEventElapsedTime(float* time, CUevent begin, CUevent end) {
  return *time = std::chrono::duration<float, std::milli>(end->time - begin->time).count(),
         CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  const auto own = static_cast<unsigned char>(listed().at(device).card);
  const std::array<unsigned char, 16> bytes{
      0x89, 0x32, 0xf9, static_cast<unsigned char>(0x30 + own), 0, 0, 0x40, 0, 0x80, 0, 0, 0, 0,
      0,    0,    own};
  std::memcpy(uuid->bytes, bytes.data(), bytes.size());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  std::string digits = listed().at(device).slice;
  if (digits.empty()) return cuDeviceGetUuid(uuid, device);
  std::erase(digits, '-');
  for (size_t i = 0; i < sizeof uuid->bytes; ++i)
    uuid->bytes[i] = static_cast<char>(std::stoi(digits.substr(3 + 2 * i, 2), nullptr, 16));
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  const std::map<CUdevice_attribute, int> all{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, capability_of(device) / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, capability_of(device) % 10},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, fake::number("multiprocessors", 1)},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
       capability_of(device) == 86 ? 1536 : 2048},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 48 << 10},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 64 << 10},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 2619000},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 5120}};
  return all.contains(attribute) ? (*value = all.at(attribute), CUDA_SUCCESS)
                                 : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  *context = &state().contexts.at(device);
  (*context)->card = listed().at(device).card;
  return static_cast<CUresult>(fake::number("open", 0));
}

CUresult cuMemGetInfo_v2(size_t* free, size_t* total) {
  *total = memory_size();
  *free = *total - std::min(*total, current->used);
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr* address, size_t size) {
  const std::lock_guard lock(state().mutex);
  // cuBLASLt's workspace is not counted, so that the card can be small.
  const size_t counted = size == size_t{32} << 20 ? 0 : size;
  if (has_fault("oom", current->allocations++) || current->used + counted > memory_size())
    return CUDA_ERROR_OUT_OF_MEMORY;
  current->used += counted;
  void* memory = std::aligned_alloc(256, (size + 255) / 256 * 256);
  *address = std::bit_cast<CUdeviceptr>(memory);
  state().blocks[*address] = {
      clCreateBuffer(state().context, CL_MEM_USE_HOST_PTR, size, memory, nullptr), counted,
      current};
  return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  const std::lock_guard lock(state().mutex);
  const Block block = state().blocks.extract(address).mapped();
  block.owner->used -= block.size;
  clReleaseMemObject(block.memory);
  std::free(on_host(address));
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
  const CUresult result = copy(on_host(to), from, size, to, stream);
  if (size / 4 > static_cast<size_t>(fake::number("word", 37))) spoil_if_asked("upload", to);
  return result;
}
CUresult cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, size_t size, CUstream stream) {
  fake::log("download " + std::to_string(size));
  return copy(to, on_host(from), size, from, stream);
}
CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext theirs, CUdeviceptr from, CUcontext ours,
                           size_t size, CUstream stream) {
  if (!is_allocated(to, size, theirs) || ours != current) return CUDA_ERROR_INVALID_VALUE;
  fake::log(ours->peers.contains(theirs) ? "direct copy" : "copy through the host");
  return copy(on_host(to), on_host(from), size, from, stream);
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  const std::lock_guard lock(state().mutex);
  const char* source = static_cast<const char*>(image);
  cl_program& program = state().programs[source];
  if (program == nullptr) {
    program = clCreateProgramWithSource(state().context, 1, &source, nullptr, nullptr);
    if (clBuildProgram(program, 0, nullptr, "-w -cl-kernel-arg-info", nullptr, nullptr) !=
        CL_SUCCESS)
      return CUDA_ERROR_INVALID_IMAGE;
  }
  return *module = reinterpret_cast<CUmodule>(program), CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule) {
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  const std::lock_guard lock(state().mutex);
  *function = reinterpret_cast<CUfunction>(
      clCreateKernel(reinterpret_cast<cl_program>(module), name, nullptr));
  return *function != nullptr ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction function, unsigned groups_x, unsigned groups_y, unsigned,
                        unsigned items_x, unsigned items_y, unsigned, unsigned, CUstream stream,
                        void** arguments, void**) {
  const std::lock_guard lock(state().mutex);
  if (status_of(stream) != CUDA_SUCCESS) return status_of(stream);
  if (has_fault("launch", current->products) || items_x * items_y > 1024 || groups_y > 65535)
    return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
  auto* kernel = reinterpret_cast<cl_kernel>(function);
  cl_uint count = 0;
  clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr);
  for (cl_uint i = 0; i < count; ++i) {
    cl_kernel_arg_address_qualifier space = 0;
    clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, nullptr);
    if (space == CL_KERNEL_ARG_ADDRESS_GLOBAL) {
      clSetKernelArg(kernel, i, sizeof(cl_mem),
                     &state().blocks.at(*static_cast<CUdeviceptr*>(arguments[i])).memory);
    } else {
      clSetKernelArg(kernel, i, 4, arguments[i]);
    }
  }
  const auto run = [&] {
    const std::array<size_t, 2> local{items_x, items_y};
    const std::array<size_t, 2> global{local[0] * groups_x, local[1] * groups_y};
    clEnqueueNDRangeKernel(state().queue, kernel, 2, nullptr, global.data(), local.data(), 0,
                           nullptr, nullptr);
    clFinish(state().queue);
  };
  std::array<char, 64> name{};
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
  if (name.data() == std::string_view("gemm")) {
    fake::make_product(stream, on_host(*static_cast<CUdeviceptr*>(arguments[0])), run);
  } else if (!has_fault("idle", current->products)) {
    run();
    current->stepped_time += std::chrono::milliseconds(5);
    spoil_if_asked(name.data(), *static_cast<CUdeviceptr*>(arguments[0]));
  }
  return CUDA_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char*, int,
                               const char* const*, const char* const*) {
  *program = new _nvrtcProgram{source};
  const size_t constant = (*program)->source.find("0x9e37");
  if (fake::setting("fault") == "seeds" && constant != std::string::npos)
    (*program)->source[constant + 2] = '8';
  if (const std::string folder = fake::setting("keep"); !folder.empty() && *source != '\0')
    std::ofstream(folder + '/' + std::to_string(std::hash<std::string>()(source))) << source;
  return NVRTC_SUCCESS;
}
nvrtcResult nvrtcCompileProgram(nvrtcProgram, int count, const char* const* options) {
  for (CUdevice device = 0; count == 1 && device < std::ssize(listed()); ++device) {
    if (options[0] == "--gpu-architecture=sm_" + std::to_string(capability_of(device)))
      return NVRTC_SUCCESS;
  }
  return NVRTC_ERROR_INVALID_OPTION;
}
nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram, size_t* size) {
  return *size = 1, NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetProgramLog(nvrtcProgram, char* log) {
  return *log = '\0', NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* size) {
  return *size = program->source.size(), NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* code) {
  return program->source.copy(code, std::string::npos), NVRTC_SUCCESS;
}
nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  delete *program;
  return NVRTC_SUCCESS;
}

}  // extern "C"
