//===- Cublas.h - cuBLAS, loaded at run time ------------------------------===//

#ifndef TENSOROPT_RUNTIME_GPU_CUDA_CUBLAS_H
#define TENSOROPT_RUNTIME_GPU_CUDA_CUBLAS_H

#include "Runtime/Gpu/Cuda/Driver.h"

#include <mutex>

namespace tensor_opt::runtime::cuda {

using cublasHandle_t = struct cublasContext *;
using cublasComputeType_t = int;
using cublasGemmAlgo_t = int;
using cublasMath_t = int;
using cublasOperation_t = int;
using cudaDataType = int;

#define TOPT_CUDA_FUNCTION(name, symbol, parameters)
#define TOPT_CUDA_CONSTANT(name, value) inline constexpr int name = value;
#include "Runtime/Gpu/Cuda/Cublas.def"

/// It is called with the device's context current.
class Cublas {
public:
  /// Whether it can be used. Only the first call does any work.
  bool load(CUstream stream);

  Fault multiply(const Product &product);

private:
  bool open(CUstream stream);

#define TOPT_CUDA_FUNCTION(name, symbol, parameters)                           \
  int(*name) parameters = nullptr;
#define TOPT_CUDA_CONSTANT(name, value)
#include "Runtime/Gpu/Cuda/Cublas.def"

  /// The handle has one workspace, so it serves one thread at a time.
  std::mutex mutex;
  std::optional<bool> isUsable;
  cublasHandle_t handle = nullptr;
};

} // namespace tensor_opt::runtime::cuda

#endif // TENSOROPT_RUNTIME_GPU_CUDA_CUBLAS_H
