//===- Driver.h - The CUDA driver, loaded at run time ---------------------===//

#ifndef TENSOROPT_RUNTIME_GPU_CUDA_DRIVER_H
#define TENSOROPT_RUNTIME_GPU_CUDA_DRIVER_H

#include "Runtime/Gpu/Device.h"

namespace tensor_opt::runtime::cuda {

using CUresult = int;
using CUdevice = int;
using CUdevice_attribute = int;
using CUjit_option = int;
using CUdeviceptr = unsigned long long;
using CUcontext = struct CUctx_st *;
using CUstream = struct CUstream_st *;
using CUmodule = struct CUmod_st *;
using CUfunction = struct CUfunc_st *;

#define TOPT_CUDA_FUNCTION(name, symbol, parameters)
#define TOPT_CUDA_CONSTANT(name, value) inline constexpr int name = value;
#include "Runtime/Gpu/Cuda/Driver.def"

struct Driver {
  /// Finds the functions, and initialises the driver.
  Fault load();

  /// `action` completes "CUDA could not".
  Fault check(CUresult result, const char *action) const;

#define TOPT_CUDA_FUNCTION(name, symbol, parameters)                           \
  CUresult(*name) parameters = nullptr;
#define TOPT_CUDA_CONSTANT(name, value)
#include "Runtime/Gpu/Cuda/Driver.def"
};

} // namespace tensor_opt::runtime::cuda

#endif // TENSOROPT_RUNTIME_GPU_CUDA_DRIVER_H
