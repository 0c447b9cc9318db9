//===- Cufft.h - cuFFT, loaded at run time --------------------------------===//

#ifndef TENSOROPT_RUNTIME_GPU_CUDA_CUFFT_H
#define TENSOROPT_RUNTIME_GPU_CUDA_CUFFT_H

#include "Runtime/Gpu/Cuda/Stream.h"

#include <map>

namespace tensor_opt::runtime::cuda {

using cufftHandle = int;
using cufftType = int;

#define TOPT_CUDA_FILE "Runtime/Gpu/Cuda/Cufft.def"
#define TOPT_CUDA_TABLE CufftFunctions
#include "Runtime/Gpu/Cuda/Declare.inc"

/// It is called by one thread at a time, in the device's context.
class Cufft : CufftFunctions {
public:
  Fault open(Stream &stream);

  Fault transform(Stream &stream, const Transform &transform);

private:
  struct Plan {
    cufftHandle handle = 0;
    size_t workBytes = 0;
  };

  Fault findPlan(Stream &stream, const Transform &transform, Plan &plan);

  /// By the lengths, then the batch and the type.
  std::map<std::vector<long long>, Plan> plans;
};

} // namespace tensor_opt::runtime::cuda

#endif // TENSOROPT_RUNTIME_GPU_CUDA_CUFFT_H
