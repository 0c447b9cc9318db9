//===- Toolkit.h - Where NVIDIA's libraries lie ---------------------------===//

#ifndef TENSOROPT_RUNTIME_GPU_CUDA_TOOLKIT_H
#define TENSOROPT_RUNTIME_GPU_CUDA_TOOLKIT_H

#include "Runtime/Gpu/Device.h"

#include <string>
#include <vector>

namespace tensor_opt::runtime::cuda {

/// `folder` is such as `site-packages/nvidia`, where pip puts NVIDIA's wheels.
/// One that lies above this library is searched without being told.
void addPackageFolder(std::string folder);

/// The folders that may hold `nvvm/libdevice`, in the order to try them.
std::vector<std::string> getToolkitFolders();

/// Loads `name`, such as "cublas". `number` is in the name of its file for
/// CUDA 12, and is one more for CUDA 13.
Fault openLibrary(const char *name, int number, int driverVersion,
                  void *&library);

/// The same, and finds the functions of `table` in it.
template <typename Table>
Fault bindLibrary(Table &table, const char *name, int number,
                  int driverVersion) {
  void *library = nullptr;
  if (Fault fault = openLibrary(name, number, driverVersion, library))
    return fault;
  if (const char *missing = table.bind(library))
    return DeviceError{std::string("lib") + name + " has no " + missing};
  return {};
}

} // namespace tensor_opt::runtime::cuda

#endif // TENSOROPT_RUNTIME_GPU_CUDA_TOOLKIT_H
