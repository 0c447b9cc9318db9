//===- Driver.cpp - The CUDA driver, loaded at run time -------------------===//

#include "Runtime/Gpu/Cuda/Driver.h"

using namespace tensor_opt::runtime;
using namespace tensor_opt::runtime::cuda;
using namespace std::string_literals;

Fault Driver::load() {
  const std::string needsDriver = "the target cuda needs NVIDIA's driver, but ";
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return DeviceError{needsDriver + "it cannot be loaded: " + dlerror()};

  if (const char *missing = bind(library))
    return DeviceError{needsDriver + "libcuda.so.1 has no " + missing};

  CUresult result = cuInit(0);
  if (result == CUDA_ERROR_STUB_LIBRARY)
    return DeviceError{needsDriver + "libcuda.so.1 is the toolkit's stub"};
  int devices = 0;
  if (result == CUDA_SUCCESS)
    result = cuDeviceGetCount(&devices);
  if (result == CUDA_ERROR_NO_DEVICE || (result == CUDA_SUCCESS && !devices))
    return DeviceError{"the target cuda needs a GPU, but the driver finds no "
                       "device; see nvidia-smi and CUDA_VISIBLE_DEVICES"};
  if (result == CUDA_SUCCESS)
    result = cuDriverGetVersion(&version);
  return check(result, "start");
}

Fault Driver::check(CUresult result, const char *action) const {
  if (result == CUDA_SUCCESS)
    return {};
  // Both give null for a code that they do not know.
  const char *name = nullptr, *text = nullptr;
  cuGetErrorName(result, &name);
  cuGetErrorString(result, &text);
  return DeviceError{"CUDA could not "s + action + ": " +
                         (text ? text : "unknown error") + " (" +
                         (name ? name : std::to_string(result)) + ")",
                     result == CUDA_ERROR_OUT_OF_MEMORY};
}
