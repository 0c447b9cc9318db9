//===- CudaModule.h - Kernels on a CUDA device ----------------------------===//

#ifndef TENSOROPT_RUNTIME_GPU_CUDA_CUDAMODULE_H
#define TENSOROPT_RUNTIME_GPU_CUDA_CUDAMODULE_H

#include "Runtime/Gpu/Cuda/Stream.h"

namespace tensor_opt::runtime::cuda {

Fault loadModule(Stream &stream, const Image &image,
                 std::unique_ptr<Module> &module);

} // namespace tensor_opt::runtime::cuda

#endif // TENSOROPT_RUNTIME_GPU_CUDA_CUDAMODULE_H
