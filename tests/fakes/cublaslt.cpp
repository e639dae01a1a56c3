// Stands in for cuBLASLt: the product of matrices stored by columns, worked out on the host. Of its
// three algorithms, the second is the fastest and the only one on tensor cores.

#include <cublasLt.h>
#include <cuda_fp8.h>

#include <cmath>
#include <cstring>
#include <vector>

#include "fakes/cuda_faults.hpp"

namespace {

struct Operation {
  cublasComputeType_t compute;
  cudaDataType_t scale;
  bool transposes_first = false;
  bool accumulates_fast = false;
};
struct Layout {
  cudaDataType_t type;
  size_t order;
};

template <class T, class Handle>
T& inside(Handle handle) {
  return *reinterpret_cast<T*>(handle);
}
template <class T, class Handle>
cublasStatus_t make(Handle* handle, T value) {
  *handle = reinterpret_cast<Handle>(new T(value));
  return CUBLAS_STATUS_SUCCESS;
}
template <class T, class Handle>
cublasStatus_t destroy(Handle handle) {
  delete reinterpret_cast<T*>(handle);
  return CUBLAS_STATUS_SUCCESS;
}

double element(cudaDataType_t type, const void* data, size_t i) {
  switch (type) {
    case CUDA_R_64F: return static_cast<const double*>(data)[i];
    case CUDA_R_32F: return static_cast<const float*>(data)[i];
    case CUDA_R_32I: return static_cast<const int32_t*>(data)[i];
    case CUDA_R_8I: return static_cast<const int8_t*>(data)[i];
    case CUDA_R_16F: return __half2float(static_cast<const __half*>(data)[i]);
    case CUDA_R_16BF: return __bfloat162float(static_cast<const __nv_bfloat16*>(data)[i]);
    default:
      return __half2float(__nv_cvt_fp8_to_halfraw(static_cast<const uint8_t*>(data)[i], __NV_E4M3));
  }
}

void store(cudaDataType_t type, void* data, size_t i, double value) {
  switch (type) {
    case CUDA_R_64F: static_cast<double*>(data)[i] = value; break;
    case CUDA_R_32F: static_cast<float*>(data)[i] = static_cast<float>(value); break;
    case CUDA_R_32I: static_cast<int32_t*>(data)[i] = static_cast<int32_t>(value); break;
    case CUDA_R_16F: static_cast<__half*>(data)[i] = __double2half(value); break;
    default: static_cast<__nv_bfloat16*>(data)[i] = __double2bfloat16(value);
  }
}

std::vector<double> elements(const Operation& operation, const Layout& layout, const void* data) {
  std::vector<double> all(layout.order * layout.order);
  for (size_t i = 0; i < all.size(); ++i) {
    all[i] = element(layout.type, data, i);
    int exponent = 0;
    const double fraction = std::frexp(all[i], &exponent);
    if (operation.compute == CUBLAS_COMPUTE_32F_FAST_TF32)
      all[i] = std::ldexp(std::round(fraction * 2048), exponent - 11);
  }
  return all;
}

}  // namespace

extern "C" {

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  return make(handle, 0);
}
cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  return destroy<int>(handle);
}
cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* handle, cublasComputeType_t compute,
                                        cudaDataType_t scale) {
  return make(handle, Operation{compute, scale});
}
cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t handle) {
  return destroy<Operation>(handle);
}
cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t handle,
                                              cublasLtMatmulDescAttributes_t attribute,
                                              const void* value, size_t size) {
  if (attribute == CUBLASLT_MATMUL_DESC_FAST_ACCUM && size == 1) {
    inside<Operation>(handle).accumulates_fast = *static_cast<const int8_t*>(value) != 0;
    return CUBLAS_STATUS_SUCCESS;
  }
  if (attribute != CUBLASLT_MATMUL_DESC_TRANSA || size != 4) return CUBLAS_STATUS_INVALID_VALUE;
  inside<Operation>(handle).transposes_first = *static_cast<const int32_t*>(value) == CUBLAS_OP_T;
  return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* handle, cudaDataType type,
                                          uint64_t rows, uint64_t, int64_t) {
  return make(handle, Layout{type, rows});
}
cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t handle) {
  return destroy<Layout>(handle);
}
cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* handle) {
  return make(handle, 0);
}
cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t handle) {
  return destroy<int>(handle);
}
cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t,
                                                    cublasLtMatmulPreferenceAttributes_t attribute,
                                                    const void*, size_t size) {
  return size == (attribute == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES ? 8U : 4U)
             ? CUBLAS_STATUS_SUCCESS
             : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatmulPreference_t, int most,
                                              cublasLtMatmulHeuristicResult_t results[],
                                              int* count) {
  const auto& [type, order] = inside<Layout>(a);
  if (type == CUDA_R_8F_E4M3 && (order % 16 != 0 || !inside<Operation>(operation).transposes_first))
    return CUBLAS_STATUS_NOT_SUPPORTED;
  *count = std::min(most, 3);
  const bool is_plain =
      type == CUDA_R_32F && inside<Operation>(operation).compute == CUBLAS_COMPUTE_32F;
  for (int i = 0; i < *count; ++i) {
    results[i] = {};
    results[i].algo.data[0] = i == 1 ? 0 : 20;
    results[i].algo.data[1] = i == 1 && !is_plain ? CUBLASLT_NUMERICAL_IMPL_FLAGS_HMMA
                                                  : CUBLASLT_NUMERICAL_IMPL_FLAGS_FMA;
  }
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoCapGetAttribute(const cublasLtMatmulAlgo_t* algorithm,
                                                 cublasLtMatmulAlgoCapAttributes_t attribute,
                                                 void* value, size_t size, size_t* written) {
  if (attribute != CUBLASLT_ALGO_CAP_NUMERICAL_IMPL_FLAGS || size != 8)
    return CUBLAS_STATUS_INVALID_VALUE;
  std::memcpy(value, &algorithm->data[1], *written = size);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t description, const void* alpha,
                              const void* a, cublasLtMatrixLayout_t a_layout, const void* b,
                              cublasLtMatrixLayout_t b_layout, const void* beta, const void*,
                              cublasLtMatrixLayout_t, void* d, cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* algorithm, void*, size_t,
                              cudaStream_t stream) {
  const auto& operation = inside<Operation>(description);
  if (element(operation.scale, beta, 0) != 0) return CUBLAS_STATUS_INVALID_VALUE;
  const bool is_fp8 = inside<Layout>(a_layout).type == CUDA_R_8F_E4M3;
  fake::log(std::string(operation.accumulates_fast ? "fast " : "full ") +
            (is_fp8 ? "fp8" : "other"));
  fake::spend(std::chrono::milliseconds(algorithm->data[0]));
  const bool has_run = fake::make_product(stream, d, [&] {
    const std::vector<double> left = elements(operation, inside<Layout>(a_layout), a);
    const std::vector<double> right = elements(operation, inside<Layout>(b_layout), b);
    const auto& [type, n] = inside<Layout>(d_layout);
    for (size_t i = 0; i < n * n; ++i) {
      double sum = 0;
      for (size_t k = 0; k < n; ++k)
        sum +=
            left[operation.transposes_first ? k + i % n * n : i % n + k * n] * right[k + i / n * n];
      store(type, d, i, sum * element(operation.scale, alpha, 0));
    }
  });
  return has_run ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

}  // extern "C"
