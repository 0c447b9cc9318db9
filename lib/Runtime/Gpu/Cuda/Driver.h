//===- Driver.h - The CUDA driver, loaded at run time ---------------------===//

#ifndef TENSOROPT_RUNTIME_GPU_CUDA_DRIVER_H
#define TENSOROPT_RUNTIME_GPU_CUDA_DRIVER_H

#include "Runtime/Gpu/Device.h"

#include <dlfcn.h>

namespace tensor_opt::runtime::cuda {

using CUresult = int;
using CUdevice = int;
using CUdevice_attribute = int;
using CUjit_option = int;
using CUmemAllocationHandleType = int;
using CUmemAllocationType = int;
using CUmemLocationType = int;
using CUmemorytype = int;
using CUmemPool_attribute = int;
using CUdeviceptr = unsigned long long;
using CUcontext = struct CUctx_st *;
using CUevent = struct CUevent_st *;
using CUfunction = struct CUfunc_st *;
using CUgraph = struct CUgraph_st *;
using CUgraphExec = struct CUgraphExec_st *;
using CUgraphNode = struct CUgraphNode_st *;
using CUmemoryPool = struct CUmemPoolHandle_st *;
using CUmodule = struct CUmod_st *;
using CUstream = struct CUstream_st *;

/// One routine for each of LAPACK's four types, which differ only in what their
/// pointers point at.
template <typename Function>
struct Family {
  Function operator[](Element element) const {
    return members[std::string_view("sdcz").find(char(element))];
  }

  Function members[4] = {};
};
using Scalar = void;
using Real = void;

#define TOPT_CUDA_FILE "Runtime/Gpu/Cuda/Driver.def"
#define TOPT_CUDA_TABLE DriverFunctions
#include "Runtime/Gpu/Cuda/Declare.inc"

struct Driver : DriverFunctions {
  /// Finds the functions, and initialises the driver.
  Fault load();

  /// `action` completes "CUDA could not".
  Fault check(CUresult result, const char *action) const;

  /// Such as 12010, for CUDA 12.1.
  int version = 0;
};

} // namespace tensor_opt::runtime::cuda

#endif // TENSOROPT_RUNTIME_GPU_CUDA_DRIVER_H
