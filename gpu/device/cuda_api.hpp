// The parts of the binary interfaces of CUDA's driver, NVRTC and cuBLASLt that are used, so that
// the build needs no CUDA. tests/gpu/cuda_api_test.cpp checks all of them against the real headers.
//
// Symbols have their explicit versions, as each header renames calls that an older driver lacks.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "model/error.hpp"
#include "os/library.hpp"

namespace wattmark::gpu::cuda {

using Code = int;
using Handle = void*;
using Address = unsigned long long;

// clang-format off
#define WATTMARK_CUDA_CONSTANTS(X) \
  X(kOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY, 2) \
  X(kNotInitialized, CUDA_ERROR_NOT_INITIALIZED, 3) \
  X(kStubLibrary, CUDA_ERROR_STUB_LIBRARY, 34) \
  X(kDriverTooOld, cudaErrorInsufficientDriver, 35) \
  X(kNeedsNewerDriver, cudaErrorCallRequiresNewerDriver, 36) \
  X(kDeviceUnavailable, CUDA_ERROR_DEVICE_UNAVAILABLE, 46) \
  X(kNoDevice, CUDA_ERROR_NO_DEVICE, 100) \
  X(kInvalidDevice, CUDA_ERROR_INVALID_DEVICE, 101) \
  X(kNotLicensed, CUDA_ERROR_DEVICE_NOT_LICENSED, 102) \
  X(kInvalidImage, CUDA_ERROR_INVALID_IMAGE, 200) \
  X(kNoBinaryForGpu, CUDA_ERROR_NO_BINARY_FOR_GPU, 209) \
  X(kEccUncorrectable, CUDA_ERROR_ECC_UNCORRECTABLE, 214) \
  X(kNvlinkUncorrectable, CUDA_ERROR_NVLINK_UNCORRECTABLE, 220) \
  X(kUnsupportedPtx, CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222) \
  X(kOperatingSystem, CUDA_ERROR_OPERATING_SYSTEM, 304) \
  X(kLaunchTimeout, CUDA_ERROR_LAUNCH_TIMEOUT, 702) \
  X(kTooManyPeers, CUDA_ERROR_TOO_MANY_PEERS, 711) \
  X(kSystemNotReady, CUDA_ERROR_SYSTEM_NOT_READY, 802) \
  X(kDriverMismatch, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803) \
  X(kCompatNotSupported, CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE, 804) \
  X(kMpsConnectionFailed, CUDA_ERROR_MPS_CONNECTION_FAILED, 805) \
  X(kMpsCallFailed, CUDA_ERROR_MPS_RPC_FAILURE, 806) \
  X(kMpsNotReady, CUDA_ERROR_MPS_SERVER_NOT_READY, 807) \
  X(kMpsTooManyClients, CUDA_ERROR_MPS_MAX_CLIENTS_REACHED, 808) \
  X(kMpsTooManyConnections, CUDA_ERROR_MPS_MAX_CONNECTIONS_REACHED, 809) \
  X(kUnknownError, CUDA_ERROR_UNKNOWN, 999) \
  X(kUnits, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16) \
  X(kThreadsPerUnit, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39) \
  X(kLocalMemory, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8) \
  X(kMemoryKilohertz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 36) \
  X(kMemoryBusBits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 37) \
  X(kCache, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38) \
  X(kMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
  X(kMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
  X(kLtOutOfMemory, CUBLAS_STATUS_ALLOC_FAILED, 3) \
  X(kLtExecutionFailed, CUBLAS_STATUS_EXECUTION_FAILED, 13) \
  X(kNotSupported, CUBLAS_STATUS_NOT_SUPPORTED, 15) \
  X(kTransposed, CUBLAS_OP_T, 1) \
  X(kTransposeFirst, CUBLASLT_MATMUL_DESC_TRANSA, 3) \
  X(kFastAccumulation, CUBLASLT_MATMUL_DESC_FAST_ACCUM, 25) \
  X(kWorkspaceBytes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, 1) \
  X(kReductions, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, 3) \
  X(kReduceInComputeType, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE, 2) \
  X(kImplementation, CUBLASLT_ALGO_CAP_NUMERICAL_IMPL_FLAGS, 15) \
  X(kTensorCores, CUBLASLT_NUMERICAL_IMPL_FLAGS_TENSOR_OP_MASK, 0xFE) \
  X(kFloat, CUDA_R_32F, 0) X(kDouble, CUDA_R_64F, 1) X(kHalf, CUDA_R_16F, 2) X(kInt8, CUDA_R_8I, 3) \
  X(kInt32, CUDA_R_32I, 10) X(kBfloat, CUDA_R_16BF, 14) X(kE4m3, CUDA_R_8F_E4M3, 28) \
  X(kComputeFloat, CUBLAS_COMPUTE_32F, 68) X(kComputeDouble, CUBLAS_COMPUTE_64F, 70) \
  X(kComputeInt, CUBLAS_COMPUTE_32I, 72) X(kComputeTf32, CUBLAS_COMPUTE_32F_FAST_TF32, 77)

#define WATTMARK_DRIVER_FUNCTIONS(X) \
  X(cuInit, unsigned) \
  X(cuDriverGetVersion, int*) \
  X(cuGetErrorString, Code, const char**) \
  X(cuDeviceGetCount, int*) \
  X(cuDeviceGet, int*, int) \
  X(cuDeviceGetName, char*, int, int) \
  X(cuDeviceGetUuid, Uuid*, int) \
  X(cuDeviceGetUuid_v2, Uuid*, int) \
  X(cuDeviceGetPCIBusId, char*, int, int) \
  X(cuDeviceGetAttribute, int*, int, int) \
  X(cuDeviceTotalMem_v2, size_t*, int) \
  X(cuDeviceCanAccessPeer, int*, int, int) \
  X(cuDevicePrimaryCtxRetain, Handle*, int) \
  X(cuCtxSetCurrent, Handle) \
  X(cuCtxEnablePeerAccess, Handle, unsigned) \
  X(cuCtxDisablePeerAccess, Handle) \
  X(cuMemGetInfo_v2, size_t*, size_t*) \
  X(cuMemAlloc_v2, Address*, size_t) \
  X(cuMemFree_v2, Address) \
  X(cuMemAllocHost_v2, void**, size_t) \
  X(cuMemFreeHost, void*) \
  X(cuMemcpyHtoDAsync_v2, Address, const void*, size_t, Handle) \
  X(cuMemcpyDtoHAsync_v2, void*, Address, size_t, Handle) \
  X(cuMemcpyPeerAsync, Address, Handle, Address, Handle, size_t, Handle) \
  X(cuModuleLoadData, Handle*, const void*) \
  X(cuModuleUnload, Handle) \
  X(cuModuleGetFunction, Handle*, Handle, const char*) \
  X(cuLaunchKernel, Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**, void**) \
  X(cuStreamCreate, Handle*, unsigned) \
  X(cuStreamSynchronize, Handle) \
  X(cuStreamWaitEvent, Handle, Handle, unsigned) \
  X(cuEventCreate, Handle*, unsigned) \
  X(cuEventRecord, Handle, Handle) \
  X(cuEventElapsedTime, float*, Handle, Handle)

#define WATTMARK_NVRTC_FUNCTIONS(X) \
  X(nvrtcCreateProgram, Handle*, const char*, const char*, int, const char* const*, const char* const*) \
  X(nvrtcCompileProgram, Handle, int, const char* const*) \
  X(nvrtcGetProgramLogSize, Handle, size_t*) \
  X(nvrtcGetProgramLog, Handle, char*) \
  X(nvrtcGetCUBINSize, Handle, size_t*) \
  X(nvrtcGetCUBIN, Handle, char*) \
  X(nvrtcDestroyProgram, Handle*)

#define WATTMARK_CUBLASLT_FUNCTIONS(X) \
  X(cublasLtCreate, Handle*) \
  X(cublasLtDestroy, Handle) \
  X(cublasLtMatmulDescCreate, Handle*, int, int) \
  X(cublasLtMatmulDescDestroy, Handle) \
  X(cublasLtMatmulDescSetAttribute, Handle, int, const void*, size_t) \
  X(cublasLtMatrixLayoutCreate, Handle*, int, uint64_t, uint64_t, int64_t) \
  X(cublasLtMatrixLayoutDestroy, Handle) \
  X(cublasLtMatmulPreferenceCreate, Handle*) \
  X(cublasLtMatmulPreferenceDestroy, Handle) \
  X(cublasLtMatmulPreferenceSetAttribute, Handle, int, const void*, size_t) \
  X(cublasLtMatmulAlgoGetHeuristic, Handle, Handle, Handle, Handle, Handle, Handle, Handle, int, Candidate*, int*) \
  X(cublasLtMatmulAlgoCapGetAttribute, const Algorithm*, int, void*, size_t, size_t*) \
  X(cublasLtMatmul, Handle, Handle, const void*, const void*, Handle, const void*, Handle, const void*, const void*, Handle, void*, Handle, const Algorithm*, void*, size_t, Handle)
// clang-format on

#define WATTMARK_DEFINE(ours, theirs, value) inline constexpr int ours = value;
WATTMARK_CUDA_CONSTANTS(WATTMARK_DEFINE)
#undef WATTMARK_DEFINE

using Uuid = std::array<unsigned char, 16>;
using Algorithm = std::array<uint64_t, 8>;

struct Candidate {
  Algorithm algorithm;
  size_t workspace;
  Code state;
  float waves;
  std::array<int, 4> reserved;
};

/// A library's functions. `failure` is empty if it has them all.
#define WATTMARK_DECLARE(name, ...) \
  Code (*name)(__VA_ARGS__) = nullptr;  // NOLINT(bugprone-macro-parentheses)
#define WATTMARK_RESOLVE(name, ...) \
  library.resolve(#name, name);     \
  if ((name) == nullptr && failure.empty()) failure = file + " has no " #name;
#define WATTMARK_LIBRARY(Name, FUNCTIONS)                 \
  struct Name {                                           \
    explicit Name(const std::string& file) {              \
      const Library library = open_library(file);         \
      if (!library) failure = file + " is not installed"; \
      FUNCTIONS(WATTMARK_RESOLVE)                         \
    }                                                     \
    FUNCTIONS(WATTMARK_DECLARE)                           \
    std::string failure;                                  \
  };

/// From the loader's path, or else from where a toolkit is usually installed.
Library open_library(const std::string& file);

WATTMARK_LIBRARY(Driver, WATTMARK_DRIVER_FUNCTIONS)
WATTMARK_LIBRARY(Nvrtc, WATTMARK_NVRTC_FUNCTIONS)
WATTMARK_LIBRARY(CublasLt, WATTMARK_CUBLASLT_FUNCTIONS)
#undef WATTMARK_LIBRARY
#undef WATTMARK_RESOLVE
#undef WATTMARK_DECLARE

}  // namespace wattmark::gpu::cuda
