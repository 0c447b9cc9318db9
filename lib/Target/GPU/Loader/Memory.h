//===- Memory.h - Devices and their memory, with LLVM's errors ------------===//

#ifndef TENSOROPT_TARGET_GPU_LOADER_MEMORY_H
#define TENSOROPT_TARGET_GPU_LOADER_MEMORY_H

#include "Runtime/Gpu/Device.h"
#include "Target/Kind.h"

#include "llvm/Support/Error.h"

namespace tensor_opt {

/// Goes back to its device with the last reference.
using DeviceBuffer = std::shared_ptr<void>;

llvm::Error toError(runtime::Fault fault);

/// `target` is not the CPU.
llvm::Expected<runtime::Device &> openDevice(Target target);

/// A copy of `contents`, or uninitialised bytes if that is null.
llvm::Expected<DeviceBuffer> allocateOn(runtime::Device &device, size_t bytes,
                                        const void *contents = nullptr);

/// A buffer that holds `bytes`, `repeats` times over, and that nothing writes.
/// All the programs that have this constant share it.
llvm::Expected<DeviceBuffer>
internOn(runtime::Device &device, llvm::ArrayRef<char> bytes, size_t repeats);

} // namespace tensor_opt

#endif // TENSOROPT_TARGET_GPU_LOADER_MEMORY_H
