//===- Cusolver.h - cuSOLVER, loaded at run time --------------------------===//

#ifndef TENSOROPT_RUNTIME_GPU_CUDA_CUSOLVER_H
#define TENSOROPT_RUNTIME_GPU_CUDA_CUSOLVER_H

#include "Runtime/Gpu/Cuda/Cublas.h"

namespace tensor_opt::runtime::cuda {

using cusolverDnHandle_t = struct cusolverDnContext *;
using cusolverEigMode_t = int;
using gesvdjInfo_t = struct gesvdjInfo *;
using syevjInfo_t = struct syevjInfo *;

#define TOPT_CUDA_FILE "Runtime/Gpu/Cuda/Cusolver.def"
#define TOPT_CUDA_TABLE CusolverFunctions
#include "Runtime/Gpu/Cuda/Declare.inc"

/// It is called by one thread at a time, in the device's context.
struct Cusolver : CusolverFunctions {
  Fault open(Stream &stream);

  static Fault check(int status) {
    return checkStatus("cuSOLVER", status, findStatus(status));
  }

  Fault factor(Stream &stream, const Cublas &blas,
               const Factorization &problems) const;

  cusolverDnHandle_t handle = nullptr;
  /// The defaults of Jacobi's methods: full accuracy, and sorted values.
  syevjInfo_t eigenSettings = nullptr;
  gesvdjInfo_t singularSettings = nullptr;
};

} // namespace tensor_opt::runtime::cuda

#endif // TENSOROPT_RUNTIME_GPU_CUDA_CUSOLVER_H
