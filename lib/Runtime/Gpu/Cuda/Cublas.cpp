//===- Cublas.cpp - cuBLAS, loaded at run time ----------------------------===//

#include "Runtime/Gpu/Cuda/Cublas.h"

#include "Runtime/Gpu/Cuda/Toolkit.h"

using namespace tensor_opt::runtime;
using namespace tensor_opt::runtime::cuda;

Fault Cublas::open(Stream &stream) {
  if (Fault fault = bindLibrary(*this, "cublas", 12, stream.driver.version))
    return fault;
  int status = cublasCreate(&handle);
  if (!status)
    status = cublasSetStream(handle, stream.handle);
  // By default it may add up the parts of a long sum in 16 bits.
  if (!status)
    status = cublasSetMathMode(
        handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
  return check(status);
}

Fault Cublas::multiply(const Product &product) const {
  // By Product::Type. The pedantic type rules out TF32 and emulation, whatever
  // the environment asks for.
  constexpr cudaDataType kTypes[] = {CUDA_R_16F, CUDA_R_16BF, CUDA_R_32F,
                                     CUDA_R_64F, CUDA_R_8I,   CUDA_R_32I};
  constexpr cublasComputeType_t kComputeTypes[] = {
      CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_32F_PEDANTIC,
      CUBLAS_COMPUTE_64F, CUBLAS_COMPUTE_32I};
  cudaDataType type = kTypes[product.operandType];
  const float floats[] = {0, 1};
  const double doubles[] = {0, 1};
  const int32_t integers[] = {0, 1};
  auto getScale = [&](int i) -> const void * {
    if (type == CUDA_R_8I)
      return &integers[i];
    if (type == CUDA_R_64F)
      return &doubles[i];
    return &floats[i];
  };

  // cuBLAS is column-major. It sees each matrix transposed, so the operands
  // change places.
  auto rows = int(product.rows), columns = int(product.columns);
  auto terms = int(product.terms);
  return check(cublasGemmStridedBatchedEx(
      handle, product.transposesRhs ? CUBLAS_OP_T : CUBLAS_OP_N,
      product.transposesLhs ? CUBLAS_OP_T : CUBLAS_OP_N, columns, rows, terms,
      getScale(1), product.rhs, type, product.transposesRhs ? terms : columns,
      product.terms * product.columns, product.lhs, type,
      product.transposesLhs ? rows : terms, product.rows * product.terms,
      getScale(0), product.result, kTypes[product.resultType], columns,
      product.rows * product.columns, int(product.batch),
      kComputeTypes[product.operandType], CUBLAS_GEMM_DEFAULT));
}
