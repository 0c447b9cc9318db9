//===- Call.h - How a program's host code drives a device -----------------===//
//
// The host code is an ordinary `ToptEntry`, and reaches the device through the
// `ToptLibraryFunction`s below. After a fault they queue nothing more.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_RUNTIME_GPU_CALL_H
#define TENSOROPT_RUNTIME_GPU_CALL_H

#include "Runtime/Context.h"
#include "Runtime/Gpu/Device.h"

namespace tensor_opt::runtime {

class GpuContext : public Context {
public:
  GpuContext(Device &device, Module &module, int threads,
             const volatile int32_t *stopFlag)
      : Context(threads, stopFlag), device(device), module(module) {}

  Device &device;
  Module &module;
};

struct Symbol {
  const char *name;
  void *address;
};

namespace gpu_calls {
/// The buffers are the kernel's arguments, with each scalar in a buffer of the
/// host's. The parameters are the kernel's position, the blocks, the threads,
/// the number of arguments, and for each whether it is a scalar.
inline constexpr char kLaunch[] = "topt_gpu_launch";

/// The buffers are the source and the destination, and the parameter is the
/// number of bytes.
inline constexpr char kCopy[] = "topt_gpu_copy";
inline constexpr char kUpload[] = "topt_gpu_upload";
inline constexpr char kDownload[] = "topt_gpu_download";

/// Downloads one element, of that many bytes. A third buffer holds its index.
inline constexpr char kRead[] = "topt_gpu_read";

/// The buffers and the parameters are the fields of a `Product`.
inline constexpr char kMultiply[] = "topt_gpu_multiply";

std::vector<Symbol> getSymbols();
} // namespace gpu_calls

} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_GPU_CALL_H
