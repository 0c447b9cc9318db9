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

  /// Gives the device the `pending` commands.
  Fault flush();
  /// Notes that a step begins or ends at this point of the queue.
  Fault markStep(size_t number, bool hasEnded, int64_t covered);
  /// Waits for the steps that have ended, and adds them to the profile.
  Fault measureSteps();

  Device &device;
  /// They wait for each other, since a device takes several for the price of
  /// one.
  Commands pending;

private:
  struct Step {
    size_t number;
    int64_t covered;
    Stamp start, end;
  };

  Module &module;
  /// The first is a stack.
  std::vector<Step> begun, ended;
};

struct Symbol {
  const char *name;
  void *address;
};

namespace gpu_calls {
/// The buffers are the kernel's arguments, with each scalar in a buffer of the
/// host's. The parameters are the kernel's position, the blocks, the threads,
/// the number of arguments, and the bytes of each scalar, or 0 for a buffer.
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
/// As `topt_fft` takes them, for a `Transform`.
inline constexpr char kTransform[] = "topt_gpu_transform";
/// As `topt_lapack` takes them, for a `Factorization`.
inline constexpr char kFactor[] = "topt_gpu_factor";

/// As `kMarkStep`, with a third parameter for `Profile::Step::covered`.
inline constexpr char kMarkGpuStep[] = "topt_gpu_mark_step";

/// It comes last in each call, and takes nothing.
inline constexpr char kFinish[] = "topt_gpu_finish";

/// Whether the buffers of this library function stay on the device.
inline bool isOnDevice(std::string_view callee) {
  return callee == kMultiply || callee == kTransform || callee == kFactor;
}

std::vector<Symbol> getSymbols();
} // namespace gpu_calls

} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_GPU_CALL_H
