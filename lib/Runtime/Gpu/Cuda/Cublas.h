//===- Cublas.h - cuBLAS, loaded at run time ------------------------------===//

#ifndef TENSOROPT_RUNTIME_GPU_CUDA_CUBLAS_H
#define TENSOROPT_RUNTIME_GPU_CUDA_CUBLAS_H

#include "Runtime/Gpu/Cuda/Stream.h"

namespace tensor_opt::runtime::cuda {

using cublasHandle_t = struct cublasContext *;
using cublasComputeType_t = int;
using cublasDiagType_t = int;
using cublasFillMode_t = int;
using cublasGemmAlgo_t = int;
using cublasMath_t = int;
using cublasOperation_t = int;
using cublasSideMode_t = int;
using cudaDataType = int;

#define TOPT_CUDA_FILE "Runtime/Gpu/Cuda/Cublas.def"
#define TOPT_CUDA_TABLE CublasFunctions
#include "Runtime/Gpu/Cuda/Declare.inc"

/// It is called by one thread at a time, in the device's context.
struct Cublas : CublasFunctions {
  Fault open(Stream &stream);

  static Fault check(int status) {
    return checkStatus("cuBLAS", status, findStatus(status));
  }

  Fault multiply(const Product &product) const;

  cublasHandle_t handle = nullptr;
};

} // namespace tensor_opt::runtime::cuda

#endif // TENSOROPT_RUNTIME_GPU_CUDA_CUBLAS_H
