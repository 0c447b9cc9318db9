//===- Cublas.cpp - cuBLAS, loaded at run time ----------------------------===//

#include "Runtime/Gpu/Cuda/Cublas.h"

#include <dlfcn.h>

using namespace tensor_opt::runtime;
using namespace tensor_opt::runtime::cuda;

bool Cublas::open(CUstream stream) {
  void *library = nullptr;
  for (const char *file : {"libcublas.so.13", "libcublas.so.12"})
    if (!library)
      library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
  if (!library)
    return false;

#define TOPT_CUDA_FUNCTION(name, symbol, parameters)                           \
  name = reinterpret_cast<decltype(name)>(dlsym(library, #symbol));            \
  if (!name)                                                                   \
    return false;
#define TOPT_CUDA_CONSTANT(name, value)
#include "Runtime/Gpu/Cuda/Cublas.def"

  // By default it may add up the parts of a long sum in 16 bits.
  return cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS &&
         cublasSetStream(handle, stream) == CUBLAS_STATUS_SUCCESS &&
         cublasSetMathMode(handle,
                           CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION) ==
             CUBLAS_STATUS_SUCCESS;
}

bool Cublas::load(CUstream stream) {
  std::lock_guard lock(mutex);
  if (!isUsable)
    isUsable = open(stream);
  return *isUsable;
}

Fault Cublas::multiply(const Product &product) {
  // By Product::Element. The pedantic type rules out TF32 and emulation,
  // whatever the environment asks for.
  constexpr std::pair<cudaDataType, cublasComputeType_t> kTypes[] = {
      {CUDA_R_16F, CUBLAS_COMPUTE_32F},
      {CUDA_R_16BF, CUBLAS_COMPUTE_32F},
      {CUDA_R_32F, CUBLAS_COMPUTE_32F_PEDANTIC},
      {CUDA_R_64F, CUBLAS_COMPUTE_64F}};
  auto [type, computeType] = kTypes[product.element];
  const float floats[] = {0, 1};
  const double doubles[] = {0, 1};
  auto getScale = [&](int i) -> const void * {
    if (type == CUDA_R_64F)
      return &doubles[i];
    return &floats[i];
  };

  // cuBLAS is column-major. It sees each matrix transposed, so the operands
  // change places.
  auto rows = int(product.rows), columns = int(product.columns);
  auto terms = int(product.terms);
  std::lock_guard lock(mutex);
  int status = cublasGemmStridedBatchedEx(
      handle, product.transposesRhs ? CUBLAS_OP_T : CUBLAS_OP_N,
      product.transposesLhs ? CUBLAS_OP_T : CUBLAS_OP_N, columns, rows, terms,
      getScale(1), product.rhs, type, product.transposesRhs ? terms : columns,
      product.terms * product.columns, product.lhs, type,
      product.transposesLhs ? rows : terms, product.rows * product.terms,
      getScale(0), product.result, type, columns,
      product.rows * product.columns, int(product.batch), computeType,
      CUBLAS_GEMM_DEFAULT);
  if (status == CUBLAS_STATUS_SUCCESS)
    return {};
  return DeviceError{"cuBLAS could not multiply: its status is " +
                     std::to_string(status)};
}
